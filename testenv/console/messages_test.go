package console

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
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

// jmsRecord is a JMS text message with one property, as a line for put --json.
func jmsRecord(msgID string, order binary.AppendByteOrder, encoding, ccsid uint32, text string) string {
	folder := "<usr><region>&lt;u&gt;EU&lt;/u&gt;</region></usr>"
	folder += strings.Repeat(" ", -len(folder)&3)
	data := []byte("RFH ")
	for _, n := range []uint32{2, uint32(40 + len(folder)), encoding, ccsid} {
		data = order.AppendUint32(data, n)
	}
	data = append(data, "MQSTR   "...)
	for _, n := range []uint32{0, 1208, uint32(len(folder))} {
		data = order.AppendUint32(data, n)
	}
	return fmt.Sprintf(`{"headers":{"MsgId":%q,"Format":"MQHRF2","CCSID":1208,"Encoding":%d},"bodyBase64":%q}`+"\n",
		msgID, encoding, base64.StdEncoding.EncodeToString(append(data, folder+text...)))
}

func TestTextBehindAnRFH2OrInEBCDICOpensAsText(t *testing.T) {
	needBrowser(t)
	const html, ebcdicHTML = "<img src=x>Grüße", "\x4c\xa4\x6e\xc8\xc9"
	id := func(digit string) string { return strings.Repeat(digit, 48) }
	server := bridge.Run(t, bridge.Options{MQSC: shop, Config: archiveSink(t)})
	server.Do(jmsRecord(id("1"), binary.BigEndian, 273, 1208, html)+jmsRecord(id("2"), binary.LittleEndian, 546, 1208, html)+
		jmsRecord(id("3"), binary.BigEndian, 273, 500, ebcdicHTML)+jmsRecord(id("3"), binary.BigEndian, 273, 500, "\xd5\xd6")+
		jmsRecord(id("4"), binary.BigEndian, 273, 930, "\x0E\x49\x44\x45\xCA\x0F"),
		"put", "ORDERS", "--json")
	b := open(t, server)
	for _, digit := range []string{"1", "2"} {
		b.visit("#/queue?name=ORDERS&msgId=" + id(digit))
		b.see(".preview", html)
		b.see(`.body[data-mode="Text"]`, html)
		b.see(".pairs", "region", "<u>EU</u>")
		b.count("main img, main u", 0)
	}
	b.click("[name=Hex]")
	b.see(".body", "52 46 48 20")

	b.visit("#/queue?name=ORDERS&msgId=" + id("3"))
	b.click(".message summary")
	b.see(`.body[data-mode="Text"]`, "<u>HI")
	b.count("main u", 0)
	b.click(".message:nth-child(2) summary")
	b.see(".message:nth-child(2) .preview", "NO")
	b.see(`.message:nth-child(2) .body[data-mode="Text"]`, "NO")

	server.AwaitDrained("file")
	b.visit("#/search?msgId=" + id("1"))
	b.see(".card ~ .card", "recovery", html)
	b.visit("#/search?msgId=" + id("4"))
	b.see(".card ~ .card", "recovery", "注文")
}

func TestASearchIsNarrowedByPutTime(t *testing.T) {
	needBrowser(t)
	id := strings.Repeat("ab", 24)
	server := bridge.Run(t, bridge.Options{MQSC: shop})
	server.Do(`{"headers":{"MsgId":"`+id+`","PutTime":"2020-06-01T12:00:00Z"},"body":"old"}`+"\n", "put", "SALES.COPY", "--json")
	b := open(t, server, "status of 400")
	b.visit("#/search?msgId=" + id)
	b.count(".place", 1)
	b.write("[name=since]", "2h\r")
	b.see("main", "No message found")
	b.visit("#/search?since=2020-06-01&msgId=" + id)
	b.count(".place", 1)
	b.shoot("times")
	b.write("[name=until]", "2020-06-01 11:00\r")
	b.see("main", "No message found")
	b.count(`[name=since][value="2020-06-01"]`, 1)
	b.visit("#/search?until=<u>soon&msgId=" + id)
	b.see("main", "Could not search", "<u>soon")
	b.count("main u", 0)
}
