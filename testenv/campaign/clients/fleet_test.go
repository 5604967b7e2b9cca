package clients

import (
	"fmt"
	"testing"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/campaign/history"
	"mqbridge/testenv/ibmclient"
)

func TestMain(m *testing.M) { bridge.Main(m) }

func TestClientsKeepATrueHistoryAcrossAKill(t *testing.T) {
	server := ibmclient.Serve(t, bridge.Options{MQSC: `
DEFINE QLOCAL(DEV.COPY) MAXDEPTH(999999999)
DEFINE QLOCAL(DEV.WORK) MAXDEPTH(999999999) STREAMQ(DEV.COPY) STRMQOS(MUSTDUP)
`})
	target, nobody := server.Plain, testenv.FreeAddr(t)
	h := history.New()
	fleet := Start(t, h, Config{
		URLs: []string{"http://" + nobody, server.URL}, MQAddrs: []string{nobody, server.MQAddr},
		QMgr: target.QMgr, Channel: target.Channel, User: target.User, Password: target.Password,
		Queue: "DEV.WORK", Seed: 1, Rate: 500, Pause: 40 * time.Millisecond, Binary: bridge.Binary(t),
		RESTProducers: 2, RESTConsumers: 1, IBMREST: 1, JMS: 2, CLI: 1,
	})
	awaitProgress := func() {
		before := fleet.Totals()
		testenv.Eventually(t, "every client to commit", func() error {
			for name, now := range fleet.Totals() {
				if now.Puts+now.Gets < before[name].Puts+before[name].Gets+10 {
					return fmt.Errorf("%s has done %+v", name, now)
				}
			}
			return nil
		})
	}
	awaitProgress()
	server.Kill()
	server.Start()
	awaitProgress()
	if err := fleet.Stop(); err != nil {
		t.Fatal(err)
	}

	for _, d := range []history.Destination{{Name: "DEV.WORK", Original: true}, {Name: "DEV.COPY"}} {
		holding := h.Expect(d)
		testenv.Require(t, server.Client.Browse(t.Context(), d.Name, apiclient.GetOptions{}, func(r *message.Record) error {
			m := history.FromRecord(r)
			holding.Add(m)
			key, _ := history.KeyOf(m.Body)
			if share, _ := r.Property(history.ShareProperty); share != key.Share() {
				return fmt.Errorf("%v has the share %#v", key, share)
			}
			return nil
		}))
	}
	t.Logf("%+v", fleet.Totals())
	if err := h.Check().Err(); err != nil {
		t.Error(err)
	}
}
