package server

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mqbridge/internal/flow/drain"
	"mqbridge/internal/qmgr/catalog"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// warnOfSetup logs set-ups that are legal, as in IBM MQ, but seldom meant.
func (s *server) warnOfSetup(m *mqcore.Manager, specs []drain.Spec) (err error) {
	conn, err := privileged(m)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, conn.Close()) }()
	for _, kind := range []mqcore.ObjectType{mqcore.LocalQueue, mqcore.ModelQueue} {
		queues, err := conn.Objects(kind)
		if err != nil {
			return err
		}
		for _, q := range queues {
			if q.Attributes["STREAMQ"] != "" {
				s.warnOfSource(m, conn, q, specs)
			}
		}
	}
	for _, spec := range specs {
		if err := s.warnOfSink(conn, spec); err != nil {
			return err
		}
	}
	if err := s.warnOfUnsupported(m, conn); err != nil {
		return err
	}
	return s.warnOfChannels(conn)
}

// warnOfUnsupported logs the settings that an earlier release stored, and that no command could set now.
func (s *server) warnOfUnsupported(m *mqcore.Manager, conn *mqcore.Conn) error {
	qmgr := m.Attributes()
	for _, kind := range []mqcore.ObjectType{mqcore.QMgr, catalog.AuthInfo, catalog.Channel, catalog.ChlAuth, mqcore.Topic, mqcore.Subscription} {
		objects, err := conn.Objects(kind)
		if err != nil {
			return err
		}
		for _, o := range objects {
			for _, setting := range catalog.UnsupportedIn(o.Type, o.Name, o.Attributes, qmgr) {
				s.Logger.Warn(fmt.Sprintf("%s %s: %v", o.Type, o.Name, setting))
			}
		}
	}
	return nil
}

func (s *server) clientChannels(conn *mqcore.Conn) ([]mqcore.Object, error) {
	channels, err := conn.Objects(catalog.Channel)
	return slices.DeleteFunc(channels, func(o mqcore.Object) bool {
		return s.mqAddr == nil || o.Attributes["CHLTYPE"] != "SVRCONN" || strings.HasPrefix(o.Name, "SYSTEM.")
	}), err
}

func (s *server) warnOfChannels(conn *mqcore.Conn) error {
	channels, err := s.clientChannels(conn)
	for _, channel := range channels {
		switch {
		case channel.Attributes["SSLCIPH"] == "":
		case s.tls == nil:
			s.Logger.Warn(fmt.Sprintf("channel %s has an SSLCIPH, and the server has no certificate, so no client can use it; "+
				"set BRIDGE_TLS_CERT and BRIDGE_TLS_KEY", channel.Name))
		case channel.Attributes["SSLCAUTH"] == "REQUIRED" && s.settings.TLS.ClientCAFile == "":
			s.Logger.Warn(fmt.Sprintf("channel %s has SSLCAUTH(REQUIRED), and no authority is trusted to sign clients' certificates, "+
				"so no client can use it; set BRIDGE_TLS_CLIENT_CA, or SSLCAUTH(OPTIONAL)", channel.Name))
		}
	}
	return err
}

func (s *server) warnOfSink(conn *mqcore.Conn, spec drain.Spec) error {
	if spec.From != nil {
		return nil
	}
	q, err := conn.QueueStatus(spec.Queue)
	if err != nil {
		return err
	}
	sink := s.sink(spec.Name)
	if sink.MaxBacklog > 0 && sink.MaxBacklog >= q.MaxDepth {
		s.Logger.Warn(fmt.Sprintf("sink %s has maxBacklog %d, which is not below MAXDEPTH(%d) of %s, so the queue fills before the sink skips anything; "+
			"lower maxBacklog, or raise MAXDEPTH", spec.Name, sink.MaxBacklog, q.MaxDepth, spec.Queue))
	}
	return nil
}

func (s *server) warnOfSource(m *mqcore.Manager, conn *mqcore.Conn, q mqcore.Object, specs []drain.Spec) {
	stream, qos := q.Attributes["STREAMQ"], q.Attributes["STRMQOS"]
	warn := func(format string, args ...any) {
		s.Logger.Warn(fmt.Sprintf("queue %s streams to %s, ", q.Name, stream) + fmt.Sprintf(format, args...))
	}
	outcome := func(reason message.Reason) string {
		if qos == "MUSTDUP" {
			return fmt.Sprintf("puts to it will fail with %d (%s)", int32(reason), qos)
		}
		return fmt.Sprintf("its copies will be lost (%s)", qos)
	}
	reach, err := drain.ReachOf(m, conn, stream)
	switch {
	case errors.Is(err, message.ReasonUnknownObjectName):
		warn("which is not defined, or leads to a queue that is not, so %s; define that queue, or correct STREAMQ", outcome(message.ReasonOf(err)))
	case err != nil:
		warn("which cannot take a message, so %s: %v", outcome(message.ReasonOf(err)), err)
	case len(reach.QMgrs) > 0:
		xmitQ := ""
		if route := streamRoute(conn, q); route != nil && route.RemoteQMgr != "" {
			xmitQ = route.Queues[0]
		}
		if hasSender(conn, xmitQ) {
			break
		}
		warn("which leads to the queue manager %s; no sender channel is defined for %s, so the copies wait on the transmission queue until it or the disk is full, and then %s",
			strings.Join(slices.Compact(slices.Sorted(slices.Values(reach.QMgrs))), " and "), cmp.Or(xmitQ, "it"), outcome(message.ReasonQFull))
	case reach.Topic != "" && len(reach.Queues) == 0:
		warn("an alias of the topic %s, which has no subscription, so %s; add one with DEFINE SUB", reach.Topic, outcome(message.ReasonNoSubsMatched))
	}

	copies := stream
	if len(reach.Queues) > 0 {
		copies = reach.Queues[0]
	}
	for _, spec := range specs {
		if spec.From == nil && spec.Queue == q.Name {
			s.Logger.Warn(fmt.Sprintf("sink %s drains %s, which has a STREAMQ, so it takes the application's originals; to take the copies, drain %s",
				spec.Name, q.Name, copies))
		}
	}
}

// streamRoute returns nil for a model, which has no status.
func streamRoute(conn *mqcore.Conn, q mqcore.Object) *mqcore.StreamRoute {
	status, _ := conn.QueueStatus(q.Name)
	return status.StreamRoute
}

// hasSender reports whether a sender is defined for xmitQ, or for any queue if that is blank.
func hasSender(conn *mqcore.Conn, xmitQ string) bool {
	channels, _ := conn.Objects(catalog.Channel) // with none, the warning stands
	return slices.ContainsFunc(channels, func(o mqcore.Object) bool {
		return o.Attributes["CHLTYPE"] == "SDR" && !strings.HasPrefix(o.Name, "SYSTEM.") && (xmitQ == "" || o.Attributes["XMITQ"] == xmitQ)
	})
}
