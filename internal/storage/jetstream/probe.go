package jetstream

import (
	"context"
	"fmt"
	"time"
)

// probeAnswerTime is longer than a member's, as a probe asks only once.
const probeAnswerTime = 5 * time.Second

// withoutFolder makes a member that can connect and ask, and never follow or lead.
func withoutFolder(o Options) *Member {
	return &Member{options: o, timing: o.Timing.withDefaults(), mark: &markFile{mark: mark{qmgr: o.QMgr}}}
}

// Probe logs in to NATS and looks the stream over as a member's start does. It creates
// nothing and opens no data folder. The warnings are those that a member would give.
func Probe(ctx context.Context, o Options) (found string, warnings []string, err error) {
	m := withoutFolder(o)
	m.timing.Resend = max(m.timing.Resend, probeAnswerTime)
	if err := m.connect(ctx); err != nil {
		return "", nil, err
	}
	defer m.conn.close()
	if _, err := m.conn.connectedSince(); err != nil {
		return "", nil, fmt.Errorf("%w; check BRIDGE_NATS_URL, and that NATS is running", err)
	}
	s := m.stream
	info, err := s.info(ctx)
	switch {
	case isMissing(err) && o.Replicas > 1 && m.conn.ConnectedClusterName() == "":
		return "", nil, fmt.Errorf("stream %s cannot have %d replicas on a single NATS server; use a cluster, or set BRIDGE_NATS_REPLICAS=1", s.name, o.Replicas)
	case isMissing(err):
		return fmt.Sprintf("JetStream answers; there is no stream %s yet, so a bridge would wait for `bridge cluster init` or `bridge cluster import`", s.name), nil, nil
	case err != nil:
		return "", nil, err
	}
	if err := s.checkSettings(info.Config); err != nil {
		return "", nil, err
	}
	warnings = s.weaknesses(info.Config, o.SegmentBytes)
	if warning := m.syncs.warning(ctx, s, info); warning != "" {
		warnings = append(warnings, warning)
	}
	if info.State.LastSeq == 0 {
		warnings = append(warnings, fmt.Sprintf("stream %s is empty, so a bridge would wait for `bridge cluster init` or `bridge cluster import`", s.name))
	}
	return fmt.Sprintf("stream %s can hold the journal (replicas: %d)", s.name, info.Config.Replicas), warnings, nil
}
