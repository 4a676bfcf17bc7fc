# shellcheck shell=bash disable=SC2034
# Compares the totals of `pmshim run --valgrind` with Callgrind's, for the tests and the benchmark.

SQLITE_FUNCTIONS=sqlite3_exec,sqlite3_step,sqlite3_prepare_v2,sqlite3RunParser,sqlite3VdbeExec,sqlite3BtreeInsert
SQLITE_FUNCTIONS+=,sqlite3BtreeIndexMoveto,sqlite3VdbeSorterWrite,sqlite3VdbeHalt,sqlite3_str_vappendf
# Not those that hang on the layout of the heap: Callgrind's own count for Py_FinalizeEx moves by 1% with
# the size of the environment.
PYTHON_FUNCTIONS=Py_RunMain,PyRun_StringFlags,_PyAST_Compile,_PyParser_ASTFromString,_PySymtable_Build
PYTHON_FUNCTIONS+=,PyUnicode_Format,_PyUnicode_JoinArray,PyFloat_FromString,_Py_dg_dtoa,PyEval_EvalCode
PYTHON_WORK='
table = {"k%d" % key: float(repr(key / 7)) for key in range(20000)}
compile("\n".join("%s = %r" % item for item in list(table.items())[:2000]), "table", "exec")'

# Links ./python from Debian's static library, which has the names of its functions.
link_python() {
	local config
	config=$(/usr/bin/python3-config --configdir) &&
		cc -no-pie -Wl,-E -o python "$config/python.o" "$config"/libpython3.*[0-9].a -lm -lz -lexpat
}

under_callgrind() {
	valgrind -q --tool=callgrind --callgrind-out-file=callgrind.out --compress-strings=no "$@"
}

# For each callee of rows.csv: its total, Callgrind's inclusive count, and how far apart they are in
# percent. Callgrind gives inner calls of a recursion another name, and lists a callee's cost under
# its caller.
beside_callgrind() {
	awk -F '[ ,]' '
		FNR == NR { if (sub(/^fn=/, "")) name = $0; else if (/^[-+*0-9]/) inclusive[name] += $2; next }
		$3 == "instructions" {
			printf "%-32s %12.0f %12.0f %10.4f\n", $1, $7, inclusive[$1], inclusive[$1] ? 100 * ($7 / inclusive[$1] - 1) : 100
		}' callgrind.out rows.csv
}
