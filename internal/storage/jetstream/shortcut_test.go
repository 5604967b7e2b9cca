package jetstream

import (
	"errors"
	"fmt"
	"testing"

	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/testenv"
	testnats "mqbridge/testenv/nats"
)

func TestAppendsGoStraightToTheStreamsLeaderAndRoundItWhenThatFails(t *testing.T) {
	t.Parallel()
	cluster := testnats.StartCluster(t, 3)
	r := newRig(t, cluster.URL, 3)
	disk := r.join(simdisk.New(), patient).leads().stop()
	var n *node
	var shortcut *stream
	// Each attempt joins through a server that does not lead, as an election may move the lead.
	testenv.Eventually(t, "a shortcut", func() error {
		host := r.stream().CachedInfo().Cluster.Leader
		if n != nil && n.conn.server() == host {
			disk, n = n.stop(), nil
		}
		for name, server := range cluster.Servers {
			if n == nil && name != host {
				o := r.options(disk, patient)
				o.URL = server.URL
				n = r.joinWith(o).leads()
			}
		}
		if shortcut = n.view.openLog().shortcut.Load(); shortcut == nil {
			return errors.New("there is none")
		}
		if server := shortcut.conn.server(); server != host {
			return fmt.Errorf("it leads to %s, not %s", server, host)
		}
		return nil
	})
	r.commit(n.log, 5)
	if shortcut.conn.Stats().OutMsgs == 0 {
		t.Error("no append took the shortcut")
	}
	shortcut.conn.close()
	r.commit(n.log, 5)
	n.stop()
	r.join(simdisk.New(), patient).leads()
}
