export const add = (a, b) => a - b;
export const double = (a) => a * 2;
