// SPDX-License-Identifier: GPL-2.0-only
// Headless Chromium, driven through the DevTools protocol on a pipe, so that no port is opened.
'use strict';

const { spawn } = require('child_process');
const { pathToFileURL } = require('url');

const FLAGS = [
	'--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
	'--disable-component-update', '--disable-sync', '--host-resolver-rules=MAP * ~NOTFOUND',
	'--remote-debugging-pipe',
];

// Chromium acts on a key only if it has its code, and clicks a button only if it has its text.
const KEYS = {
	Tab: { windowsVirtualKeyCode: 9 },
	Enter: { windowsVirtualKeyCode: 13, text: '\r' },
	Escape: { windowsVirtualKeyCode: 27 },
	' ': { windowsVirtualKeyCode: 32, text: ' ' },
	ArrowLeft: { windowsVirtualKeyCode: 37 },
	ArrowUp: { windowsVirtualKeyCode: 38 },
	ArrowRight: { windowsVirtualKeyCode: 39 },
	ArrowDown: { windowsVirtualKeyCode: 40 },
};

/** @typedef {{id?: number, method?: string, params?: any, result?: any, error?: {message: string}}} Message */

class Browser {
	/** @param {string} profile A directory that is not there yet. */
	constructor(profile) {
		// Chromium's sandbox refuses to run as root.
		const flags = [...FLAGS, `--user-data-dir=${profile}`, ...process.getuid() ? [] : ['--no-sandbox']];
		const child = spawn(process.env.CHROMIUM || 'chromium', flags,
			{ stdio: ['ignore', 'ignore', 'ignore', 'pipe', 'pipe'] });
		let unread = '';

		/** @type {((reply: Message) => void)[]} By the ID of the command. */
		this.waiting = [];
		/** @type {string[]} What the page asked for, itself included. */
		this.requests = [];
		/** @type {string[]} Exceptions, dialogs and all that reached the console. */
		this.errors = [];
		this.onLoad = () => {};
		this.session = undefined;
		/** @type {Promise<Message>} */
		this.exit = new Promise(resolve => {
			child.on('close', () => resolve({ error: { message: 'Chromium has exited' } }));
			child.on('error', () => resolve({ error: { message: 'cannot run chromium; set CHROMIUM' } }));
		});
		this.commands = child.stdio[3];
		this.commands.on('error', () => {});
		child.stdio[4].setEncoding('utf8');
		child.stdio[4].on('data', text => {
			const messages = (unread + text).split('\0');

			unread = messages.pop() || '';
			messages.forEach(message => this.receive(JSON.parse(message)));
		});
	}

	/** @param {Message} message */
	receive(message) {
		const { id, method = '', params } = message;

		if (id !== undefined)
			this.waiting[id](message);
		else if (method === 'Page.loadEventFired')
			this.onLoad();
		else if (method === 'Network.requestWillBeSent')
			this.requests.push(params.request.url);
		else if (/exceptionThrown|consoleAPICalled|entryAdded|DialogOpening/.test(method))
			this.errors.push(JSON.stringify(params));
		if (method === 'Page.javascriptDialogOpening')
			this.send('Page.handleJavaScriptDialog', { accept: false });
	}

	/**
	 * @param {string} method
	 * @param {object} [params]
	 * @returns {Promise<any>}
	 */
	async send(method, params) {
		const id = this.waiting.length;
		/** @type {Promise<Message>} */
		const reply = new Promise(resolve => this.waiting.push(resolve));

		this.commands.write(`${JSON.stringify({ id, method, params, sessionId: this.session })}\0`);
		const { result, error } = await Promise.race([reply, this.exit]);

		if (error)
			throw new Error(`${method}: ${error.message}`);
		return result;
	}

	async start() {
		const { targetId } = await this.send('Target.createTarget', { url: 'about:blank' });

		this.session = (await this.send('Target.attachToTarget', { targetId, flatten: true })).sessionId;
		for (const domain of ['Page', 'Runtime', 'Log', 'Network'])
			await this.send(`${domain}.enable`);
	}

	async stop() {
		this.session = undefined;
		await this.send('Browser.close').catch(() => {});
		await this.exit;
	}

	/**
	 * @param {string} path
	 * @param {{width?: number, height?: number, scheme?: 'light' | 'dark'}} [screen]
	 */
	async open(path, screen = {}) {
		const { width = 1200, height = 900, scheme: value = 'light' } = screen;
		const loaded = new Promise(resolve => this.onLoad = () => resolve(undefined));

		await this.send('Emulation.setDeviceMetricsOverride',
			{ width, height, deviceScaleFactor: 1, mobile: false });
		await this.send('Emulation.setEmulatedMedia', { features: [{ name: 'prefers-color-scheme', value }] });
		this.requests = [];
		await this.send('Page.navigate', { url: pathToFileURL(path).href });
		await Promise.race([loaded, this.exit]);
		await this.settle();
	}

	/**
	 * Runs in the page, so `action` can use nothing from around it.
	 *
	 * @template Result
	 * @template {unknown[]} Values
	 * @param {(...values: Values) => Result} action
	 * @param {Values} values
	 * @returns {Promise<Awaited<Result>>}
	 */
	async evaluate(action, ...values) {
		const { result, exceptionDetails: failure } = await this.send('Runtime.evaluate', {
			expression: `(${action})(...${JSON.stringify(values)})`,
			returnByValue: true,
			awaitPromise: true,
		});

		if (failure)
			throw new Error(failure.exception.description);
		return result.value;
	}

	// Charts are drawn in the frame after they get their size.
	settle() {
		return this.evaluate(() =>
			new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
	}

	/** @param {string} selector */
	texts(selector) {
		return this.evaluate(wanted =>
			[...document.querySelectorAll(wanted)].map(node => node.textContent || ''), selector);
	}

	/** @param {string} selector */
	boxes(selector) {
		return this.evaluate(wanted => [...document.querySelectorAll(wanted)].map(node => {
			const { x, y, width, height } = node.getBoundingClientRect();

			return { x, y, width, height };
		}), selector);
	}

	/**
	 * Each labelled frame, with its percentage of the graph's width.
	 *
	 * @param {string} section
	 */
	frames(section) {
		return this.evaluate(selector => [...document.querySelectorAll(selector)].map(frame => {
			const whole = /** @type {Element} */ (frame.parentElement).clientWidth;

			return `${frame.textContent} ${Math.round(100 * frame.getBoundingClientRect().width / whole)}`;
		}), `${section} .frame:not(:empty)`);
	}

	/**
	 * @param {string} selector
	 * @param {string} text Of the first match, to which the mouse moves.
	 */
	async hover(selector, text) {
		const place = await this.evaluate((wanted, label) => {
			const node = [...document.querySelectorAll(wanted)].find(each => each.textContent === label);

			if (!node)
				throw new Error(`no ${wanted} says '${label}'`);
			node.scrollIntoView({ block: 'nearest' });
			const { x, y, width, height } = node.getClientRects()[0];

			return { x: x + width / 2, y: y + height / 2 };
		}, selector, text);

		await this.send('Input.dispatchMouseEvent', { type: 'mouseMoved', ...place });
		return place;
	}

	/**
	 * With the mouse, so that it fails on what is hidden or covered.
	 *
	 * @param {string} selector
	 * @param {string} text
	 */
	async click(selector, text) {
		const place = await this.hover(selector, text);

		for (const type of ['mousePressed', 'mouseReleased'])
			await this.send('Input.dispatchMouseEvent', { type, button: 'left', clickCount: 1, ...place });
		await this.settle();
	}

	/**
	 * @param {(keyof typeof KEYS)[]} keys
	 * @returns {Promise<string>} The text of what has the focus then.
	 */
	async press(...keys) {
		for (const key of keys) {
			for (const type of ['keyDown', 'keyUp'])
				await this.send('Input.dispatchKeyEvent', { type, key, ...KEYS[key] });
		}
		return this.evaluate(() => document.activeElement?.textContent || '');
	}

	/**
	 * Types into the search field of a flame graph, and returns what it says.
	 *
	 * @param {string} section
	 * @param {string} text
	 */
	async search(section, text) {
		await this.evaluate(wanted => {
			const field = /** @type {HTMLInputElement} */ (document.querySelector(wanted));

			field.focus();
			field.select();
		}, `${section} input`);
		await this.send('Input.insertText', { text });
		return (await this.texts(`${section} .found`))[0];
	}
}

module.exports = { Browser };
