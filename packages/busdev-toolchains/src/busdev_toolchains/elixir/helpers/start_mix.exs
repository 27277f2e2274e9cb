# Starts Mix, with a formatter that records what ExUnit finds.
defmodule BusDev.Formatter do
  use GenServer

  @folder Path.dirname(__DIR__)
  @root File.read!(Path.join(__DIR__, "root"))

  def init(_options) do
    # No runner that the tests start will report.
    System.delete_env("BUS_DEV_REPORTING")
    :persistent_term.put(__MODULE__, true)
    {:ok, %{file: open(), flaw: "", started: System.os_time(:second)}}
  end

  def handle_cast({:test_finished, test}, state) do
    {outcome, message} = verdict(test)
    add(state, test.tags.file, [inspect(test.module) | titles(test)], outcome, message)
  end

  def handle_cast({:module_finished, %{state: {:failed, failures}} = module}, state) do
    add(state, module.file, [inspect(module.name)], "failed", describe(failures))
  end

  def handle_cast(:max_failures_reached, state) do
    {:noreply, %{state | flaw: "mix test stopped at its limit of failures"}}
  end

  def handle_cast({:suite_finished, _times}, state) do
    write(state.file, status: "0", flaw: state.flaw)
    # Mix tells times apart by the second, and would miss an edit in the same one as its build.
    Process.sleep(max(0, min(1000, (state.started + 1) * 1000 - System.os_time(:millisecond))))
    {:noreply, state}
  end

  def handle_cast(_event, state), do: {:noreply, state}

  # In an umbrella, the suites that have finished do not tell of one that did not compile.
  def aborted do
    if :persistent_term.get(__MODULE__, false), do: write(open(), status: "1", flaw: "mix ended with an error")
  end

  defp verdict(%{state: nil}), do: {"passed", ""}
  defp verdict(%{state: {:invalid, %{state: {:failed, failures}}}}), do: {"failed", describe(failures)}
  defp verdict(%{state: {kind, reason}}) when kind in [:skipped, :excluded], do: {"skipped", to_string(reason)}

  defp verdict(%{state: {:failed, failures}} = test) do
    {"failed", ExUnit.Formatter.format_test_failure(test, failures, 1, 120, fn _, text -> text end)}
  end

  defp verdict(test), do: {"failed", inspect(test.state)}

  defp describe(failures) do
    Enum.map_join(failures, "\n", fn {kind, reason, stack} -> Exception.format(kind, reason, stack) end)
  end

  defp titles(test) do
    type = test.tags.test_type
    groups = List.wrap(test.tags[:describe])
    title = String.replace_prefix(to_string(test.name), Enum.join([type | groups], " ") <> " ", "")
    Enum.map(groups ++ [marked(type, title, test)], &String.replace(&1, " > ", " \\> "))
  end

  defp marked(:test, title, _test), do: title

  # Doctests are numbered through their module, so a new one would rename all that follow.
  defp marked(:doctest, title, test) do
    siblings = Enum.filter(test.module.__ex_unit__().tests, &(unnumbered(&1.name) == unnumbered(test.name)))
    place = Enum.count(siblings, &(number(&1.name) <= number(test.name)))
    "#{unnumbered(title)} [doctest] ##{place}"
  end

  defp marked(type, title, _test), do: "#{title} [#{type}]"

  defp unnumbered(name), do: String.replace(to_string(name), ~r/ \(\d+\)$/, "")

  defp number(name) do
    digits = String.replace_prefix(to_string(name), unnumbered(name), "")
    {byte_size(digits), digits}
  end

  defp add(state, path, titles, outcome, message) do
    file = Path.relative_to(path, @root)
    id = "#{file}::#{Enum.join(titles, " > ")}"
    write(state.file, id: id, file: file, outcome: outcome, message: String.slice(message, 0, 1900))
    {:noreply, state}
  end

  defp open do
    name = "elixir-#{System.pid()}-#{System.os_time()}.jsonl"
    file = File.open!(Path.join([@folder, "records", name]), [:append, :binary])
    write(file, runner: "mix test")
    file
  end

  defp write(file, record) do
    pairs = Enum.map_join(record, ", ", fn {key, value} -> ~s("#{key}": "#{escaped(value)}") end)
    IO.binwrite(file, "{#{pairs}}\n")
  end

  defp escaped(text) do
    for <<byte <- text>>, into: "" do
      if byte < 32 or byte in [?", ?\\], do: "\\u00" <> Base.encode16(<<byte>>), else: <<byte>>
    end
  end
end

Application.put_env(:ex_unit, :formatters, [ExUnit.CLIFormatter, BusDev.Formatter], persistent: true)

with {:ok, text} <- File.read(Path.join(__DIR__, "only")) do
  pairs = text |> String.split(<<0>>, trim: true) |> Enum.chunk_every(2)
  ids = MapSet.new(pairs, fn [module, name] -> {Module.concat([module]), String.to_atom(name)} end)
  Application.put_env(:ex_unit, :only_test_ids, ids, persistent: true)
end

# Options win over the project's test_helper.exs, but an alias such as `mix ci` may not take them.
options = ~w(--formatter ExUnit.CLIFormatter --formatter BusDev.Formatter --max-failures 1000000000)
if List.first(System.argv()) == "test", do: System.argv(System.argv() ++ options)

try do
  Mix.start()
  Mix.CLI.main()
catch
  kind, reason ->
    BusDev.Formatter.aborted()
    :erlang.raise(kind, reason, __STACKTRACE__)
end
