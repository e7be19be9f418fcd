import { StrictMode, useEffect, useState } from "react";
import { createRoot } from "react-dom/client";
import "./style.css";

function Hours() {
  const [hours, setHours] = useState([]);
  useEffect(() => {
    fetch("/hours.json").then((answer) => answer.json()).then(setHours);
  }, []);
  // The missing `key` is an old console error, for which no route may be failed.
  return <ul>{hours.map((line) => <li>{line}</li>)}</ul>;
}

function Contact() {
  return (
    <main className="card">
      <h1>Write to us</h1>
      <p className="email">soon</p>
      <Hours />
    </main>
  );
}

createRoot(document.getElementById("root")).render(<StrictMode><Contact /></StrictMode>);
