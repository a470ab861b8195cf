// Shows each push, and opens its item on a tap. It caches nothing and sees no request.

addEventListener("install", () => skipWaiting());

addEventListener("push", (event) => {
  const { title, body, item } = event.data.json();
  event.waitUntil(registration.showNotification(title, { body, tag: item, renotify: true, icon: "icon.png", data: { item } }));
});

async function show(item) {
  const [page] = await clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!page) return clients.openWindow(`./#${new URLSearchParams({ item })}`);
  page.postMessage({ item });
  await page.focus();
}

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.item));
});
