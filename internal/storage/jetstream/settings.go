package jetstream

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	js "github.com/nats-io/nats.go/jetstream"
)

const (
	// minPayloadBytes has room for the largest record and its NATS headers.
	minPayloadBytes = maxRecordBytes + 256
	// leastSegments is the head, the journal's reserve, one to move on to, and the margin.
	leastSegments = 6
	unlimited     = math.MaxInt64 / 2
)

// checkSettings halts for any that would lose records without a word, or refuse some.
func (s *stream) checkSettings(c js.StreamConfig) error {
	var faults []string
	refuse := func(wrong bool, fault string) {
		if wrong {
			faults = append(faults, fault)
		}
	}
	refuse(!slices.Equal(c.Subjects, []string{s.subjects()}), "subjects must be "+s.subjects())
	refuse(c.Retention != js.LimitsPolicy, "retention must be limits")
	refuse(c.MaxAge > 0, "max_age must be unlimited")
	refuse(c.MaxMsgs > 0, "max_msgs must be unlimited")
	refuse(c.MaxMsgsPerSubject > 0, "max_msgs_per_subject must be unlimited")
	refuse(c.MaxBytes > 0 && c.Discard != js.DiscardNew, "discard must be new if max_bytes is set")
	refuse(c.MaxMsgSize > 0 && c.MaxMsgSize < minPayloadBytes, fmt.Sprint("max_msg_size must be at least ", minPayloadBytes))
	refuse(s.conn.MaxPayload() < minPayloadBytes, fmt.Sprint("the server's max_payload must be at least ", minPayloadBytes))
	refuse(c.AllowRollup, "allow_rollup_hdrs must be off")
	refuse(c.AllowMsgTTL, "allow_msg_ttl must be off")
	refuse(c.NoAck, "no_ack must be off")
	refuse(c.Sealed, "it must not be sealed")
	refuse(c.DenyPurge, "deny_purge must be off, or it cannot be trimmed")
	refuse(c.Mirror != nil || len(c.Sources) > 0 || c.SubjectTransform != nil, "it must have no mirror, sources or subject_transform")
	if len(faults) > 0 {
		return halt("stream %s cannot hold a journal: %s; change that with `nats stream edit` or, if the stream is empty, delete it so that the bridge creates its own", s.name, strings.Join(faults, "; "))
	}
	return nil
}

// weaknesses returns the settings that work, and make the promise smaller.
func (s *stream) weaknesses(c js.StreamConfig, segmentBytes int64) (warnings []string) {
	warn := func(weak bool, format string, args ...any) {
		if weak {
			warnings = append(warnings, "stream "+s.name+" "+fmt.Sprintf(format, args...))
		}
	}
	warn(c.Storage != js.FileStorage, "is kept in memory, so it is lost when its servers restart; use file storage")
	warn(c.Replicas < 3, "has fewer than 3 replicas (%d), so it does not outlast the loss of a NATS server; give it 3", c.Replicas)
	warn(c.PersistMode == js.AsyncPersistMode, "has persist_mode async, so it acknowledges what it has not written; use the default mode")
	warn(c.AllowDirect, "has allow_direct, which the bridge never uses and which lets others read stale records; turn it off")
	warn(c.MaxBytes > 0 && c.MaxBytes < leastSegments*segmentBytes, "has max_bytes %d, and puts need %d; raise it", c.MaxBytes, leastSegments*segmentBytes)
	return warnings
}

// streamRoom returns how many more bytes the stream's own limit allows.
func streamRoom(info *js.StreamInfo) int64 {
	if info.Config.MaxBytes <= 0 {
		return unlimited
	}
	return info.Config.MaxBytes - int64(info.State.Bytes)
}

// accountRoom returns how many more bytes the account's limit allows the stream.
func (s *stream) accountRoom(ctx context.Context, c js.StreamConfig) (int64, error) {
	var account struct {
		apiResponse
		js.AccountInfo
	}
	if err := s.call(ctx, "INFO", nil, &account); err != nil {
		return 0, err
	}
	// Use counts every replica. So does a limit, unless it is a tier's.
	replicas := int64(max(c.Replicas, 1))
	tier, tiered := account.Tiers[fmt.Sprint("R", replicas)]
	if !tiered {
		tier = account.Tier
	}
	limit, used := tier.Limits.MaxStore, int64(tier.Store)
	if c.Storage == js.MemoryStorage {
		limit, used = tier.Limits.MaxMemory, int64(tier.Memory)
	}
	switch {
	case limit <= 0:
		return unlimited, nil
	case tiered:
		return limit - used/replicas, nil
	}
	return (limit - used) / replicas, nil
}
