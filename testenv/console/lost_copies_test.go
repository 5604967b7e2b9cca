package console

import (
	"testing"

	"mqbridge/testenv/bridge"
)

func TestAcknowledgingLostCopiesLeavesThoseLostSince(t *testing.T) {
	needBrowser(t)
	server := bridge.Run(t, bridge.Options{MQSC: "DEFINE QL(COPY) MAXDEPTH(0)\nDEFINE QL(APP) STREAMQ(COPY)\n"})
	server.Do("a\nb\n", "put", "APP")
	b := open(t, server)
	b.see(".flow .trouble", "APP has lost 2 copies", "MQRC_Q_FULL")
	b.click("button.acknowledge")
	b.see("dialog", "Acknowledge 2 lost copies of APP?")
	server.Do("c\n", "put", "APP")
	b.click(`dialog button[type="submit"]`)
	b.see(".flow .trouble", "APP has lost 1 copy")

	server.Do("DELETE QL(APP) PURGE", "mqsc")
	b.see(`[data-key="troubles"]`, "APP has lost 1 copy")
	b.click("button.acknowledge")
	b.click(`dialog button[type="submit"]`)
	b.see("h1", "All is well")
}
