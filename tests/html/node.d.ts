// SPDX-License-Identifier: GPL-2.0-only
// The little of Node.js that these tests use. Not every build of it comes with its types.

declare function require(name: string): any;
declare const process: {
	argv: string[];
	env: Record<string, string | undefined>;
	exitCode: number;
	getuid(): number;
};

declare module 'assert' {
	export function ok(value: unknown, message?: string): void;
	export function deepStrictEqual<T>(actual: T, expected: T): void;
	export function match(text: string, pattern: RegExp): void;
}

declare module 'fs' {
	export function existsSync(path: string): boolean;
	export function statSync(path: string): { size: number };
	export function writeFileSync(path: string, text: string, encoding?: 'base64'): void;
}

declare module 'url' {
	export function pathToFileURL(path: string): { href: string };
}

declare module 'child_process' {
	interface Pipe {
		setEncoding(encoding: 'utf8'): void;
		on(event: 'data' | 'error', listener: (text: string) => void): void;
		write(text: string): void;
	}
	export function spawn(program: string, words: string[], options: { stdio: string[] }): {
		stdio: Pipe[];
		on(event: 'close' | 'error', listener: () => void): void;
	};
	export function spawnSync(program: string, words: string[],
		options: { input?: string, encoding: 'utf8', maxBuffer: number },
	): { status: number | null, stdout: string, stderr: string };
}
