"""A C# solution, run by the SDK's own VSTest.

It needs no registry: its test framework is the adapter below, as a package that lies only in the user's cache.
"""

from ecosystems.sample import Sample

ADAPTER = """\
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://tiny";

    static IEnumerable<TestCase> Find(IEnumerable<string> sources) =>
        from source in sources
        from type in Assembly.LoadFrom(source).GetExportedTypes()
        from method in type.GetMethods(BindingFlags.Public | BindingFlags.Static)
        select new TestCase($"{type.FullName}.{method.Name}", new Uri(Address), source) { LocalExtensionData = method };

    public void DiscoverTests(
        IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger log, ITestCaseDiscoverySink sink) =>
        Find(sources).ToList().ForEach(sink.SendTestCase);

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        var filter = context.GetTestCaseFilter(["FullyQualifiedName"], name => TestCaseProperties.FullyQualifiedName);
        var chosen = Find(sources).Where(test => filter?.MatchTestCase(test, name => test.FullyQualifiedName) ?? true);
        RunTests(chosen, context, handle);
    }

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle)
    {
        foreach (var test in tests)
        {
            var result = new TestResult(test) { Outcome = TestOutcome.Passed };
            try
            {
                ((MethodInfo)test.LocalExtensionData).Invoke(null, null);
            }
            catch (TargetInvocationException error)
            {
                result.Outcome = TestOutcome.Failed;
                result.ErrorMessage = error.InnerException.Message;
            }
            handle.RecordResult(result);
        }
    }

    public void Cancel() { }
}
"""
PROJECT = """\
<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><TargetFramework>net10.0</TargetFramework>{}</PropertyGroup>
  <ItemGroup>{}</ItemGroup>
</Project>
"""
OBJECT_MODEL = '<Reference Include="$(MSBuildExtensionsPath)Microsoft.VisualStudio.TestPlatform.ObjectModel.dll" />'
FILES = {
    ".gitignore": "bin/\nobj/\n",
    "nuget.config": "<configuration><packageSources><clear /></packageSources></configuration>\n",
    "App.slnx": '<Solution><Project Path="App/App.csproj" /><Project Path="App.Tests/App.Tests.csproj" /></Solution>\n',
    "App/App.csproj": PROJECT.format("", ""),
    "App.Tests/App.Tests.csproj": PROJECT.format(
        "<IsTestProject>true</IsTestProject><EnableDynamicLoading>true</EnableDynamicLoading>",
        '<Reference Include="$(MSBuildExtensionsPath)testhost.dll" />'
        '<ProjectReference Include="../App/App.csproj" />'
        '<PackageReference Include="Tiny.TestAdapter" Version="1.0.0" />',
    ),
    "adapter/Tiny.TestAdapter.csproj": PROJECT.format("", OBJECT_MODEL),
    "adapter/Adapter.cs": ADAPTER,
}
SET_UP = """\
dotnet pack adapter --disable-build-servers --output ../feed
dotnet restore --disable-build-servers --source "$PWD/../feed"
rm -r adapter ../feed
"""


def code(twice=False, **numbers):
    members = "".join(f"    public static int {name}() => {n};\n" for name, n in numbers.items())
    members += "    public static int twice(int n) => n * 2;\n" * twice
    return {"App/Numbers.cs": f"public static class Numbers\n{{\n{members}}}\n"}


def test(name, call, expected):
    owner = name.title().replace("_", "")
    text = f"""\
namespace App.Tests;

public class {owner}
{{
    public static void Holds()
    {{
        if (Numbers.{call} != {expected}) throw new System.Exception("another number");
    }}
}}
"""
    return {f"App.Tests/{owner}.cs": text}


ENV = {"DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
SAMPLES = [
    Sample("dotnet", code, test, FILES, conda=("dotnet=10.0",), set_up=SET_UP, env=ENV, conda_folder="lib/dotnet")
]
