// Arithmetic of parameters, such as `0.5 * (p - w)`. It is parsed, and never run as code.
import { own } from "../core/values.js";

const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|[\p{L}_][\p{L}\p{N}_]*|\S/giu;
const isName = (token) => /^[\p{L}_]/u.test(token);

export const namesIn = (expression) =>
  typeof expression === "string" ? (expression.match(TOKEN) ?? []).filter(isName) : [];

/** Gives NaN for what cannot be read. The service says why. */
export function evaluate(expression, values) {
  if (typeof expression !== "string") return expression;
  if (own(values, expression) !== undefined) return values[expression];
  const tokens = expression.match(TOKEN) ?? [];
  const take = (...symbols) => symbols.includes(tokens[0]) && tokens.shift();

  function sum() {
    let value = product();
    for (let sign; (sign = take("+", "-"));) value += sign === "+" ? product() : -product();
    return value;
  }
  function product() {
    let value = factor();
    for (let sign; (sign = take("*", "/"));) value *= sign === "*" ? factor() : 1 / factor();
    return value;
  }
  function factor() {
    if (take("+")) return factor();
    if (take("-")) return -factor();
    if (!take("("))
      return Number(isName(tokens[0] ?? "") ? own(values, tokens.shift()) : tokens.shift());
    const value = sum();
    return take(")") ? value : NaN;
  }
  const value = sum();
  return tokens.length ? NaN : value;
}
