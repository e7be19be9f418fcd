export const banner = () => "Hello";
export const footer = () => "Bye";
