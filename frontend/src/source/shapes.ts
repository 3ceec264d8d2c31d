/** An input's shape as people type or paste it, in the form that the server takes. */

const MOST_AXES = 32;

/** `1,3,224,224` for `[1, 3, 224, 224]` or `1×3×224×224`, and null for what is no shape. */
export function shapeOf(typed: string): string | null {
  const text = typed.normalize("NFKC").trim();
  const inner = text.replace(/^(torch\.Size)?[[(\s]+|[\]),\s]+$/g, "");
  if (!inner) return text ? "[]" : null;
  const sizes = inner.split(/\s*[,x×*]\s*|\s+/i).map((size) => (/^(-1|None)$/.test(size) ? "?" : size));
  return sizes.length <= MOST_AXES && sizes.every((size) => /^(\d{1,12}|\?)$/.test(size))
    ? sizes.join()
    : null;
}
