package ibmclient

import (
	"errors"
	"testing"

	"mqbridge/testenv"
	"mqbridge/testenv/bridge"
	"mqbridge/testenv/nats"
)

const redeliveryQueue = "DEFINE QLOCAL(ORDERS) REPLACE\n"

// receiveAcrossKill has a client receive, calls kill, and has a client receive again from the target that kill returns.
func receiveAcrossKill(t *testing.T, client Client, target Target, kill func() Target) {
	program := client.Compile(t, "jms")
	jvm := program.Start(t, target)
	jvm.Begin(t, "receiveAndStall", "ORDERS")
	jvm.AwaitNote(t, "received")
	target = kill()
	jvm.Kill()
	program.Start(t, target).Run(t, "receiveAfterTheKill", "ORDERS")
}

func TestOnlyWhatWasReceivedIsRedeliveredAfterTheServerIsKilled(t *testing.T) {
	EachClient(t, func(t *testing.T, client Client) {
		server := Serve(t, bridge.Options{MQSC: redeliveryQueue})
		receiveAcrossKill(t, client, server.Plain, func() Target {
			server.Kill()
			server.Start()
			return server.Plain
		})
	})
}

func TestOnlyWhatWasReceivedIsRedeliveredByTheNextLeader(t *testing.T) {
	cluster := nats.StartProcesses(t, nats.Options{})
	member := func(name string) *bridge.Server {
		return bridge.New(t, bridge.Options{
			MQSC:   redeliveryQueue + "DEFINE CHANNEL(" + PlainChannel + ") CHLTYPE(SVRCONN) REPLACE\n",
			Config: "sinks: []", Env: []string{"BRIDGE_QMGR=QM1", "BRIDGE_NATS_URL=" + cluster.URL, "BRIDGE_INSTANCE=" + name},
		})
	}
	leader, standby := member("a"), member("b")
	leader.Do("", "cluster", "init")
	leader.Start()
	standby.Join()
	target := Target{Addr: leader.MQAddr, QMgr: "QM1", Channel: PlainChannel}
	receiveAcrossKill(t, Newest, target, func() Target {
		leader.Kill()
		standby.AwaitLead()
		target.Addr = standby.MQAddr
		return target
	})
}

func TestABrowseLockEndsWithAKilledClient(t *testing.T) {
	server := Serve(t, bridge.Options{MQSC: redeliveryQueue})
	server.Do("one\n", "put", "ORDERS")
	jvm := Newest.Compile(t, "base").Start(t, server.Plain)
	jvm.Begin(t, "lockAndStall", "ORDERS")
	jvm.AwaitNote(t, "locked")
	expectBodies(t, server, nil, "ORDERS")
	jvm.Kill()
	testenv.Eventually(t, "the message to be unlocked", func() error {
		if len(bodies(server, "ORDERS")) == 0 {
			return errors.New("a browse finds nothing")
		}
		return nil
	})
}
