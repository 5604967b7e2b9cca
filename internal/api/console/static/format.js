// Figures and times in words.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const compact = new Intl.NumberFormat("en", { notation: "compact" });

/** @param {number} n */
export const number = (n) => whole.format(n);

/** @param {number} n @param {string} one @param {string} [many] */
export const count = (n, one, many = one + "s") => `${number(n)} ${n === 1 ? one : many}`;

/** @param {number} perSecond */
export const rate = (perSecond) => `${compact.format(perSecond)}/s`;

/** @param {number} n */
export function bytes(n) {
  if (n < 1024) return count(n, "byte");
  const power = Math.min(4, Math.floor(Math.log2(n) / 10));
  return `${(n / 1024 ** power).toFixed(1)} ${" KMGT"[power]}iB`;
}

/** How long ago a time was, by the browser's clock. @param {string | number} time */
export function age(time) {
  const seconds = Math.max(0, (Date.now() - new Date(time).getTime()) / 1000);
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= 2 * size) ?? [1, "s"];
  return `${Math.floor(seconds / size)} ${unit}`;
}

/** @param {string | null} time In RFC 3339 and UTC. */
export const instant = (time) => (time ? `${time.slice(0, 19).replace("T", " ")} UTC` : "no put time");

/** Makes a sentence of one of the server's phrases. @param {string} text */
export const sentence = (text) => text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1)).replace(/([^.])$/, "$1.");
