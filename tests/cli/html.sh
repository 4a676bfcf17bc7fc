# shellcheck shell=bash
# The HTML report in Chromium, driven by keyboard through WebDriver on the loopback interface.
# shellcheck source=tests/cli/samples.bash
. "$TESTS/cli/samples.bash"
needs program:chromium program:chromedriver program:curl program:python3

TAB='\ue004' ENTER='\ue007' ESCAPE='\ue00c'

# send PATH JSON: leaves the answer in ./answer.
send() {
	curl -sS --noproxy '*' --fail-with-body -o answer -d "$2" "$DRIVER$1" || fail "$1: $(cat answer)"
}

stop_browser() {
	curl -s --noproxy '*' -X DELETE "$DRIVER" >/dev/null || :
	kill "$DRIVER_PID"
	wait "$DRIVER_PID" || :
}

start_browser() {
	local flags='"--headless","--disable-gpu","--disable-quic","--no-first-run","--disable-background-networking",
		"--disable-component-update","--disable-sync","--host-resolver-rules=MAP * ~NOTFOUND","--window-size=1280,900"'
	[ "$EUID" != 0 ] || flags+=',"--no-sandbox"'
	: >driver.log
	HOME=$PWD TMPDIR=/tmp chromedriver --port=0 >>driver.log 2>&1 &
	DRIVER_PID=$! DRIVER=
	trap stop_browser EXIT
	until [[ $(<driver.log) =~ successfully\ on\ port\ ([0-9]+) ]]; do
		kill -0 $DRIVER_PID
		sleep 0.1
	done
	DRIVER=http://127.0.0.1:${BASH_REMATCH[1]}/session
	send '' '{"capabilities":{"alwaysMatch":{"goog:chromeOptions":{"binary":"'"$(command -v chromium)"'","args":['"$flags"']}}}}'
	DRIVER+=/$(json answer 'it["value"]["sessionId"]')
}

# visit PATH...: the page of those reports.
visit() {
	pmshim export --format html -o page.html "$@"
	send /url '{"url":"file://'"$PWD"'/page.html"}'
}

# page EXPRESSION: its value. all(SELECTOR) gives an array of elements.
page() {
	send /execute/sync '{"args":[],"script":"const all = s => [...document.querySelectorAll(s)]; return String('"$1"')"}'
	json answer 'it["value"]'
}

press() {
	local key actions=
	for key; do
		actions+='{"type":"keyDown","value":"'$key'"},{"type":"keyUp","value":"'$key'"},'
	done
	send /actions '{"actions":[{"type":"key","id":"keys","actions":['"${actions%,}"']}]}'
}

callees() {
	page "[...all('tbody')[0].rows].map(row => row.cells[0].textContent)"
}

# The box's width, in percent of the graph's.
width_of() {
	page "Math.round(100 * all('.frame>button').find(b => b.textContent == '$1').offsetWidth / all('#flame')[0].offsetWidth)"
}

paper_in() {
	send /goog/cdp/execute '{"cmd":"Emulation.setEmulatedMedia","params":{"features":[{"name":"prefers-color-scheme","value":"'"$1"'"}]}}'
	page 'getComputedStyle(document.body).backgroundColor'
}

check_keyboard() {
	expect_equal 'at first' "$(callees)" lookup,classify,dispatch,hash
	press "$TAB" "$TAB" "$ENTER"
	expect_equal 'by name' "$(callees)" classify,dispatch,hash,lookup
	press "$TAB" "$TAB" "$TAB" "$ENTER" "$ENTER"
	expect_equal 'by self, the least first' "$(callees)" hash,dispatch,classify,lookup
	expect_equal 'widths' "$(width_of lookup) $(width_of run_chain)" '66 23'
	page "all('.frame>button')[0].focus()" >/dev/null
	press "$TAB" "$TAB" "$ENTER"
	expect_equal 'zoomed' "$(width_of lookup) $(width_of run_chain) $(page "all('#frame')[0].textContent")" '0 100 run_chain: 2.01 ms, 22.6%'
	press "$ESCAPE"
	expect_equal 'zoomed out' "$(width_of lookup)" 66
}

check_search_and_neighbours() {
	page "all('#search')[0].focus()" >/dev/null
	press h a s
	expect_equal 'found' "$(page "all('#callees tbody tr:not([hidden])').map(row => row.cells[0].textContent)")" hash
	expect_equal 'headings that are hidden' "$(page "all('[hidden] [scope=col]').length")" 0
	press "$ENTER"
	expect_equal 'its callers' "$(page "all('dialog[open] tbody button').map(button => button.textContent)")" "$(pmshim report --tree --format csv . |
		tr -d '\r' | grep -o '[a-z_]*;hash\b' | sort -u | cut -d';' -f1 | paste -sd,)"
}

check_time() {
	subject requests
	pmshim run -q -d --interval 100ms --slower-than 350ms -s 'handle/key=arg1,read_disk,wait_for_lock' -o requests.report -- ./requests 2500
	visit requests.report
	expect_equal 'charts' "$(page "all('.timeline').map(chart => chart.querySelector('path[data-name]').getBBox().width > 0)")" true,true,true
	expect_equal 'culprits' "$(page "all('.waterfall .own').map(bar => bar.closest('div').dataset.name).sort()")" read_disk,wait_for_lock
}

check_long_names() {
	visit "$TRACED"
	expect_equal 'in the waterfall' "$(page "all('.waterfall .own')[0].closest('div').dataset.name")" "$SHORT_NAME"
	page "all('#callees td')[0].click()" >/dev/null
	expect_equal 'its caller' "$(page "all('dialog[open] h2, dialog[open] tbody button').map(e => e.textContent)")" "$SHORT_NAME,handle"
}

test_in_a_browser() {
	start_browser
	as_rank 0 >0.json
	as_rank 1 >1.json
	visit .
	check_keyboard
	expect_equal 'top-down' "$(page "all('.top-down>div:nth-child(2) span').map(s => s.textContent)")" 15%,5%,5%,75%
	expect_equal 'histogram' "$(page "all('.histogram i').filter(bar => bar.offsetHeight).length")" 5
	expect_equal 'batches' "$(page "all('.batches>div').map(bar => bar.textContent)")" '2.00 us,125 ns,68.2 ns'
	expect_equal 'heat map' "$(page "all('.heat [scope=col]').map(th => th.textContent)")" 'rank 0,rank 1'
	expect_equal 'themes' "$(paper_in light) $(paper_in dark)" 'rgb(255, 255, 255) rgb(20, 24, 29)'
	check_search_and_neighbours
	check_time
	check_long_names

	with_nasty_names >nasty.json
	visit nasty.json
	expect_equal 'what was fetched or injected' "$(page "all('img,[src],[href],[onerror]').length + performance.getEntriesByType('resource').length")" 0
	# shellcheck disable=SC2016
	expect_equal 'the name' "$(page "all('td')[0].textContent")" '=<img src=x onerror="document.title=1">|`a`;b,"c"\x0a\x1b[31m\xff 12'
}
