#!/usr/bin/env node
// Runs the program from this platform's package, as if that had been started directly.
"use strict";

const { spawn } = require("node:child_process");

/** @type {NodeJS.Signals[]} */
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"];
const IS_WINDOWS = process.platform === "win32";

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function program() {
  const name = `skilltailor-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/skilltailor${IS_WINDOWS ? ".exe" : ""}`);
  } catch {
    return fail(`${name} is not installed: either optional packages were left out, or there is none for this platform`);
  }
}

for (const signal of SIGNALS) {
  // Windows tells each program in the console itself, and there `kill` is always a hard one.
  process.on(signal, () => IS_WINDOWS || child.kill(signal));
}
const child = spawn(program(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (cause) => fail(`cannot start skilltailor: ${cause.message}`));
child.on("exit", (status, signal) => {
  process.exitCode = status ?? 1;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
