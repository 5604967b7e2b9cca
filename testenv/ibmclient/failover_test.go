package ibmclient

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/nats"
)

// styles are the applications of failover/Failover.java. SELF makes a new connection
// after a failure, AUTO leaves that to the client, and TX puts in transactions.
var styles = []string{"SELF", "SELF.TX", "AUTO", "AUTO.TX"}

// pair is two bridges with default timing on three NATS servers, and the applications that put to them.
type pair struct {
	t               testing.TB
	leader, standby *bridge.Server
	jvms            map[string]*JVM // by the client's name
}

func queueOf(client, style string) string { return strings.ToUpper(client) + "." + style }

// startPair returns once the applications, whose lists begin with the standby, have been told to begin.
func startPair(t testing.TB, kills int, clients ...Client) *pair {
	cluster := nats.StartProcesses(t, nats.Options{})
	script, queues := "DEFINE CHANNEL("+PlainChannel+") CHLTYPE(SVRCONN) REPLACE\n", map[string][]string{}
	for _, client := range clients {
		for _, style := range styles {
			queue := queueOf(client.Name, style)
			queues[client.Name] = append(queues[client.Name], queue)
			script += fmt.Sprintf("DEFINE QLOCAL(%[1]s.COPY) MAXDEPTH(999999) REPLACE\n"+
				"DEFINE QLOCAL(%[1]s) MAXDEPTH(999999) STREAMQ(%[1]s.COPY) STRMQOS(MUSTDUP) REPLACE\n", queue)
		}
	}
	member := func(name string) *bridge.Server {
		return bridge.New(t, bridge.Options{MQSC: script, Config: "sinks: []", Env: []string{"BRIDGE_QMGR=QM1", "BRIDGE_NATS_URL=" + cluster.URL, "BRIDGE_INSTANCE=" + name}})
	}
	p := &pair{t: t, leader: member("a"), standby: member("b"), jvms: map[string]*JVM{}}
	p.leader.Do("", "cluster", "init")
	p.leader.Start()
	p.standby.Join()
	target := Target{Addr: p.standby.MQAddr, QMgr: "QM1", Channel: PlainChannel, Limit: time.Duration(1+kills) * testenv.Patience}
	for _, client := range clients {
		jvm := client.Compile(t, "failover").Start(t, target)
		jvm.Begin(t, "putThroughKills", p.standby.ConnName()+","+p.leader.ConnName(), strings.Join(queues[client.Name], ","), strconv.Itoa(kills))
		p.jvms[client.Name] = jvm
	}
	return p
}

// killLeader returns how long each queue then went without a put.
func (p *pair) killLeader() map[string]time.Duration {
	for _, jvm := range p.jvms {
		jvm.AwaitNote(p.t, "putting")
	}
	killed := time.Now()
	p.leader.Kill()
	p.leader, p.standby = p.standby, p.leader
	for _, jvm := range p.jvms {
		jvm.Resume(p.t)
	}
	outages := map[string]time.Duration{}
	for client, jvm := range p.jvms {
		for _, style := range styles {
			queue := queueOf(client, style)
			millis, err := strconv.ParseInt(jvm.AwaitNote(p.t, "resumed "+queue), 10, 64)
			testenv.Require(p.t, err)
			outages[queue] = time.UnixMilli(millis).Sub(killed)
		}
	}
	return outages
}

// check wants each number once and in order, though one in doubt may be absent, and the same in the copies.
func (p *pair) check() {
	for client, jvm := range p.jvms {
		notes := jvm.Finish(p.t)
		for _, style := range styles {
			queue := queueOf(client, style)
			sent, err := strconv.Atoi(notes["sent "+queue])
			testenv.Require(p.t, err)
			got, want := strings.Fields(p.leader.Do("", "browse", queue)), numbersBelow(sent, 1)
			for number := range strings.FieldsSeq(notes["in doubt "+queue]) {
				if !slices.Contains(got, number) {
					want = slices.DeleteFunc(want, func(n string) bool { return n == number })
				}
			}
			if !slices.Equal(got, want) {
				p.t.Errorf("%s holds %v, want each number below %d once, but for %q", queue, got, sent, notes["in doubt "+queue])
			}
			if copies := strings.Fields(p.leader.Do("", "browse", queue+".COPY")); !slices.Equal(copies, got) {
				p.t.Errorf("%s holds %v, and its stream queue %v", queue, got, copies)
			}
		}
	}
}

func TestClientsWithTwoAddressesOutliveTheLeader(t *testing.T) {
	t.Parallel()
	p := startPair(t, 1, Oldest, Newest)
	t.Log("putting again after", p.killLeader())
	p.check()
}

// BenchmarkFailover reports the seconds from the leader's SIGKILL to each application's next acknowledged put.
func BenchmarkFailover(b *testing.B) {
	const kills = 15
	outages := map[string][]time.Duration{}
	for b.Loop() {
		p := startPair(b, kills, Newest)
		for range kills {
			for queue, outage := range p.killLeader() {
				outages[queue] = append(outages[queue], outage)
			}
			p.standby.Join()
		}
		p.check()
	}
	b.ReportMetric(0, "ns/op")
	for _, style := range styles {
		times := slices.Sorted(slices.Values(outages[queueOf(Newest.Name, style)]))
		b.ReportMetric(times[len(times)/2].Seconds(), style+"-median-s")
		b.ReportMetric(times[len(times)-1].Seconds(), style+"-worst-s")
	}
}
