# shellcheck shell=bash
# Writes work.py, the benchmarks' Python program, in the current directory.
cat >work.py <<'END'
import ast, difflib, inspect, json, re
source = inspect.getsource(difflib)
def fib(n): return n if n < 2 else fib(n - 1) + fib(n - 2)
for _ in range(12):
    compile(source, "difflib", "exec"), ast.dump(ast.parse(source)), re.findall(r"\w+\(", source * 5), fib(24)
    table = {str(key): [key, key * 1.5, "v%d" % key] for key in range(20000)}
    json.loads(json.dumps(table)), sorted(table.items(), key=lambda item: item[1][2])
END
