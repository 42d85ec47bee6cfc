// Runs before the page is drawn, so that hidden names never flash up.
document.documentElement.classList.toggle("anonymous", localStorage.getItem("anonymous") === "yes");
