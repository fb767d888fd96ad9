export const INSTALL_TIMEOUT_MS = 600_000;
/** From the start command until its port answers. */
export const START_TIMEOUT_MS = 60_000;
/** From SIGTERM to SIGKILL, when a check restarts the app. */
export const STOP_GRACE_MS = 2000;
/** One whole check, or one call of the browser tool. */
export const CHECK_TIMEOUT_MS = 60_000;
/** One click, keystroke or `expect`, unless it names a timeout of its own. */
export const ACTION_TIMEOUT_MS = 5000;
export const NAVIGATION_TIMEOUT_MS = 20_000;
export const SH_TIMEOUT_MS = 30_000;
/** Every wait while a check runs against the blank app. */
export const BLANK_TIMEOUT_MS = 300;
