package console

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"mqbridge/testenv/bridge"
)

func TestAMessageIsPutBrowsedAndFoundAndItsHTMLStaysText(t *testing.T) {
	needBrowser(t)
	const body, property = `<img src=x onerror=alert(1)><script>alert(2)</script>`, `<u id="injected">EU</u>`
	correlID := strings.Repeat("c0ffee", 8)
	server := bridge.Run(t, bridge.Options{MQSC: shop, Config: archiveSink(t)})
	b := open(t, server, "status of 400")
	staysText := func() {
		t.Helper()
		b.see(".message[open] .body", body)
		b.see(".message[open] .pairs", "region", property)
		b.count("main img, main script, #injected", 0)
	}

	b.click(`[data-key="ORDERS"] a`)
	b.see("main", "No messages")
	b.click("#put")
	b.paste("[name=body]", body)
	b.paste("[name=properties]", "region="+property)
	b.write("[name=correlId]", correlID[:6]+"\r")
	b.see("dialog .problem", "CorrelId")
	b.shoot("put")
	b.paste("[name=correlId]", correlID)
	b.click("dialog .primary")
	b.see("#notice", "Put on ORDERS")
	staysText()
	if got := server.Do("", "browse", "ORDERS"); got != body+"\n" {
		t.Errorf("ORDERS holds %q", got)
	}

	server.Do(`{"bodyBase64":"AP9NUQ=="}`+"\n", "put", "ORDERS", "--json")
	b.do(chromedp.Reload())
	b.click(".message:nth-child(2) summary")
	b.see(".message[open] .body", "00 ff 4d 51", "..MQ")
	b.click(".message summary")
	staysText()
	b.shoot("message")
	b.click(`.message a[href*="queue?"]`)
	b.count(".message", 1)
	b.click("[name=Hex]")
	b.see(".body", "3c 69 6d 67")

	server.AwaitDrained("file")
	b.click(`.message a[href*="search?msgId"]`)
	b.see("main", "Find a message", "ORDERS", "recovery")
	b.count(".place", 2)
	staysText()
	b.shoot("search")

	b.click(`nav a[href="#/search"]`)
	b.count(".place", 0)
	b.paste("select", "correlId")
	b.paste("main input", " ID:"+strings.ToUpper(correlID))
	b.write("main input", "\r")
	b.count(".place", 2)
	b.visit("#/search?msgId=" + correlID)
	b.see("main", "No message found")

	server.Do(`{"headers":{"MsgId":"`+correlID+`"},"body":"`+strings.Repeat("x", 20<<10)+`"}`+"\n", "put", "ORDERS", "--json")
	b.click("main .primary")
	b.see(".message", "20.0 KiB", "THE FIRST 16.0 KIB")
}

func TestALoginLeadsToTheBookmarkedPageWithTheUsersAuthority(t *testing.T) {
	needBrowser(t)
	server := bridge.Run(t, bridge.Options{MQSC: shop, Config: archiveSink(t), AdminPassword: "admin-secret", AppPassword: "app-secret"})
	server.Do("order 17\n", "put", "ORDERS")
	b := open(t, server, "status of 401")
	b.visit("#/queue?name=ORDERS")
	b.write("[name=username]", "app")
	b.write("[name=password]", "app-\r")
	b.see(".problem", "wrong")
	b.shoot("login")
	b.write("[name=password]", "secret\r")
	b.see(".body", "order 17")
	b.click(`nav a[href="#/"]`)
	b.see(".flow", "recovery")
	b.count(".flow button", 0)

	b.click("#session button")
	b.see("h1", "Log in")
	b.do(chromedp.Reload())
	b.write("[name=username]", "admin")
	b.write("[name=password]", "admin-secret\r")
	b.click(`[aria-label="Pause recovery"]`)
	b.see(".flow", "paused")
}
