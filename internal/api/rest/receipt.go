package rest

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/mqcore/message"
)

// A receipt is stored under its idempotency key, with big-endian numbers:
//
//	version (1) | Unix milliseconds (8) | fingerprint (16) | count (4) | MsgIds (24 each)
//
// Version 2 is for a request that put non-persistent messages. After the count it has a
// digest of the queue manager's run (16), since those messages end with the run.
//
// The MsgIds of a batch of more than maxReceiptIDs are left out, which bounds the keys' memory.
const (
	receiptVersion        = 1
	receiptVersionWithRun = 2
	receiptFixedBytes     = 29
	maxReceiptIDs         = 10
)

// fingerprint is the start of a SHA-256 digest.
type fingerprint [16]byte

// receipt says what a request did.
type receipt struct {
	at          time.Time
	fingerprint fingerprint
	count       int
	ids         []message.ID
	// run is stored only if nonPersistent is set.
	nonPersistent bool
	run           fingerprint
}

func (r receipt) encode() []byte {
	data := binary.BigEndian.AppendUint64([]byte{receiptVersion}, uint64(r.at.UnixMilli()))
	data = binary.BigEndian.AppendUint32(append(data, r.fingerprint[:]...), uint32(r.count))
	if r.nonPersistent {
		data[0] = receiptVersionWithRun
		data = append(data, r.run[:]...)
	}
	if len(r.ids) <= maxReceiptIDs {
		for _, id := range r.ids {
			data = append(data, id[:]...)
		}
	}
	return data
}

func decodeReceipt(data []byte) (receipt, error) {
	const idBytes = len(message.ID{})
	idsAt, hasRun := receiptFixedBytes, len(data) > 0 && data[0] == receiptVersionWithRun
	if hasRun {
		idsAt += len(fingerprint{})
	}
	if len(data) < idsAt || data[0] != receiptVersion && !hasRun || (len(data)-idsAt)%idBytes != 0 {
		return receipt{}, errors.New("this Idempotency-Key was stored by a later release; repeat the request against that release")
	}
	r := receipt{
		at:          time.UnixMilli(int64(binary.BigEndian.Uint64(data[1:]))),
		fingerprint: fingerprint(data[9:]),
		count:       int(binary.BigEndian.Uint32(data[25:])),
	}
	if hasRun {
		r.nonPersistent, r.run = true, fingerprint(data[receiptFixedBytes:])
	}
	for id := range slices.Chunk(data[idsAt:], idBytes) {
		r.ids = append(r.ids, message.ID(id))
	}
	return r, nil
}

func (r receipt) result(replayed bool) apiclient.PutResult {
	result := apiclient.PutResult{Count: r.count, MsgIDs: make([]string, len(r.ids)), Replayed: replayed}
	for i, id := range r.ids {
		result.MsgIDs[i] = id.String()
	}
	return result
}
