# Turns the events of `go test -json` back into what the user's command prints.
function field(name,    text) {
    if (!match($0, "\"" name "\":\"([^\"\\\\]|\\\\.)*\"")) return ""
    text = substr($0, RSTART + length(name) + 4, RLENGTH - length(name) - 5)
    gsub(/\\\\/, "\001", text)
    gsub(/\\n/, "\n", text)
    gsub(/\\t/, "\t", text)
    gsub(/\\r/, "\r", text)
    gsub(/\\"/, "\"", text)
    gsub(/\\u003c/, "<", text)
    gsub(/\\u003e/, ">", text)
    gsub(/\\u0026/, "\\&", text)
    gsub(/\\u001b/, "\033", text)
    gsub(/\001/, "\\", text)
    return text
}
style == "json" || !/^[{]/ { print; next }
{
    output = field("Output")
    test = field("Test")
    if (style == "verbose" || test == "") {
        if (style == "verbose" || output != "PASS\n") printf "%s", output
        next
    }
    key = field("Package") " " test
    action = field("Action")
    if (output !~ /^=== /) held[key] = held[key] output
    if (action == "fail") printf "%s", held[key]
    if (action == "fail" || action == "pass" || action == "skip") delete held[key]
}
END { for (key in held) printf "%s", held[key] }
