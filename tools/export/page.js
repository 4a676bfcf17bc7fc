// The script of the HTML report: sorting, zooming, searching, and a callee's callers and callees.
// html.c compiles it in. Its types are in the comments, and .ci/lint checks them.
'use strict';

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement[]}
 */
function everyElement(selector, within = document) {
	return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {string} tag
 * @param {...(string | Node)} children
 * @returns {HTMLElement}
 */
function element(tag, ...children) {
	const made = document.createElement(tag);

	made.append(...children);
	return made;
}

/** @type {Record<string, number>} */
const units = {us: 1e3, ms: 1e6, s: 1e9, k: 1e3, M: 1e6, G: 1e9, T: 1e12};

/**
 * @param {string} text a cell such as "~1.20 ms"
 * @returns {number} NaN if it has no number
 */
function amount(text) {
	const found = /(-?[\d.]+) ?(\w*)/.exec(text.replace(/,/g, ''));

	return found ? Number(found[1]) * (units[found[2]] || 1) : NaN;
}

/** @param {HTMLTableCellElement} heading */
function sortBy(heading) {
	const body = /** @type {HTMLTableElement} */ (heading.closest('table')).tBodies[0];
	const isText = heading.className === 'text';
	const isUp = heading.ariaSort ? heading.ariaSort === 'descending' : isText;
	const sign = isUp ? 1 : -1;
	/** @type {(row: HTMLTableRowElement) => string} */
	const textOf = row => row.cells[heading.cellIndex].textContent || '';
	/** @type {(a: string, b: string) => number} */
	const order = (a, b) => isText ? a.localeCompare(b, 'en', {numeric: true}) * sign
		: Number(isNaN(amount(a))) - Number(isNaN(amount(b))) || (amount(a) - amount(b)) * sign;

	for (const other of everyElement('th', heading.parentNode || document))
		other.ariaSort = null;
	heading.ariaSort = isUp ? 'ascending' : 'descending';
	body.append(...[...body.rows].sort((a, b) => order(textOf(a), textOf(b))));
}

/** @param {Element | null} box the box of the flame graph to fill its width, or null for all */
function zoom(box) {
	for (const old of everyElement('.zoom'))
		old.classList.remove('zoom');
	for (; box; box = box.parentElement && box.parentElement.closest('.frame'))
		box.classList.add('zoom');
}

/** @param {string} text hides the rows, and fades the boxes and bars, whose names lack this */
function search(text) {
	/** @type {(name: string | null | undefined) => boolean} */
	const lacks = name => !(name || '').toLowerCase().includes(text.toLowerCase());

	for (const row of everyElement('main tbody tr'))
		row.hidden = lacks(row.firstElementChild && row.firstElementChild.textContent);
	for (const figure of everyElement('.figures>figure'))
		figure.hidden = lacks(everyElement('figcaption', figure)[0].textContent);
	for (const waterfall of everyElement('.waterfall'))
		waterfall.hidden = lacks(waterfall.textContent);
	for (const mark of everyElement('.frame>button, [data-name]'))
		mark.classList.toggle('faded', lacks(mark.dataset.name || mark.textContent));
}

const dialog = /** @type {HTMLDialogElement} */ (document.getElementById('neighbours'));
const edgeList = /** @type {HTMLTemplateElement} */ (document.getElementById('edges'));
const edges = everyElement('i', edgeList.content).map(edge => edge.dataset);
const isCut = 'cut' in edgeList.dataset;

/**
 * @param {string} name
 * @param {'caller' | 'callee'} side which of its neighbours to list
 * @returns {HTMLElement}
 */
function neighboursOf(name, side) {
	const rows = edges.filter(edge => edge[side === 'caller' ? 'callee' : 'caller'] === name).map(edge => {
		const button = element('button', edge[side] || '');

		button.onclick = () => showNeighbours(edge[side] || '');
		return element('tr', element('td', button), element('td', edge.calls || ''), element('td', edge.cost || ''));
	});
	const titles = [side, 'calls', `${edgeList.dataset.event} with callees`];

	if (!rows.length)
		return element('p', `It has no ${side} on ${isCut ? 'the costliest paths' : 'any recorded path'}.`);
	return element('table', element('thead', element('tr', ...titles.map(title => element('th', title)))),
		element('tbody', ...rows));
}

/** @param {string} name */
function showNeighbours(name) {
	const parts = edges.length ? [neighboursOf(name, 'caller'), neighboursOf(name, 'callee')]
		: [element('p', 'There are no call paths; pmshim run -g hooked records them.')];

	if (isCut)
		parts.push(element('p', 'This page has only the costliest calls; pmshim report --callers has all.'));
	dialog.replaceChildren(element('div', element('h2', name), ...parts));
	if (!dialog.open)
		dialog.showModal();
}

for (const heading of everyElement('.sortable th'))
	heading.onclick = () => sortBy(/** @type {HTMLTableCellElement} */ (heading));

for (const button of everyElement('.frame>button')) {
	const box = /** @type {HTMLElement} */ (button.parentElement);

	button.onclick = () => zoom(box.matches('.zoom:not(:has(.zoom))') ? null : box);
	button.onfocus = () => everyElement('#frame')[0].replaceChildren(button.title);
}

for (const cell of everyElement('#callees td:first-child'))
	cell.onclick = () => showNeighbours(cell.textContent || '');

const searchBox = /** @type {HTMLInputElement} */ (document.getElementById('search'));

searchBox.oninput = () => search(searchBox.value);
searchBox.addEventListener('keydown', event => {
	const first = everyElement('#callees tr:not([hidden]) td')[0];

	if (event.key === 'Enter' && first) {
		event.preventDefault();
		first.click();
	}
});
dialog.addEventListener('click', event => {
	if (event.target === dialog)
		dialog.close();
});
document.onkeydown = event => {
	if (event.key === 'Escape')
		zoom(null);
};
