// Numbers, dates and addresses as people read them.

const MISSING = "–";

function number(options) {
  const { format } = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? MISSING : format(value).replace("-", "−"));
}

const digits = (places) => ({ minimumFractionDigits: places, maximumFractionDigits: places });

export const whole = number(digits(0));
export const decimal = number(digits(2));
export const signed = number({ ...digits(2), signDisplay: "exceptZero" });
export const percent = number({ ...digits(1), style: "percent" });
export const roundPercent = number({ style: "percent" });

export const interval = (ends) => ends && ends.map(percent).join(" to ");
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
export const moment = (time) =>
  new Date(time).toLocaleString("en", { dateStyle: "medium", timeStyle: "short" });

/** A path with its query. An array repeats its key, and null or undefined leaves it out. */
export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, values]) =>
    [values ?? []].flat().map((value) => [key, value]),
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}
