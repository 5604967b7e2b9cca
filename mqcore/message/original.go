package message

import (
	"math"
	"time"
)

// Original is what a stream copy's descriptor leaves out of its original's.
type Original struct {
	// Expires is when the original's life ends, or zero if it never does.
	Expires time.Time
	// Report is all of the original's report options.
	Report int32
	// MsgID is zero unless the copy went through a topic, which gave it ids of its own.
	// CorrelID is then the original's too.
	MsgID, CorrelID ID
}

// Restore gives a copy's descriptor the original's report options and ids.
func (o *Original) Restore(d *Descriptor) {
	d.Report = o.Report
	if !o.MsgID.IsZero() {
		d.MsgID, d.CorrelID = o.MsgID, o.CorrelID
	}
}

// ExpiryAt returns what is left of the original's life, as a descriptor's Expiry.
// It rounds up, as an Expiry of zero is not valid.
func (o *Original) ExpiryAt(now time.Time) (expiry int32, alive bool) {
	const millisPerTenth = 100
	if o.Expires.IsZero() {
		return ExpiryUnlimited, true
	}
	left := o.Expires.UnixMilli() - now.UnixMilli()
	if left <= 0 {
		return 0, false
	}
	return int32(min((left+millisPerTenth-1)/millisPerTenth, math.MaxInt32)), true
}
