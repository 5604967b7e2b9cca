package model

import (
	"fmt"
	"slices"
	"strings"

	"mqbridge/mqcore/message"
)

// verdict is what the model expects of a call. The zero value is success. Where
// several things are wrong at once, the manager may name any of them.
type verdict struct {
	refusals []refusal
	// notes say what the call shows if it succeeds.
	notes []string
	// unpredictable calls are left out. They reach one queue by two different
	// subscriptions, and no rule says which is served first.
	unpredictable bool
}

type refusal struct {
	reason   message.Reason
	mentions []string
	// note says what the call shows if it fails in this way.
	note string
	// optional refusals are ones on which the rules are silent.
	optional bool
}

func (v *verdict) refuse(reasons ...message.Reason) {
	for _, reason := range reasons {
		v.refusals = append(v.refusals, refusal{reason: reason, note: fmt.Sprintf("reason %d", reason)})
	}
}

func (v *verdict) mayRefuse(reasons ...message.Reason) {
	for _, reason := range reasons {
		v.refusals = append(v.refusals, refusal{reason: reason, optional: true, note: "optional refusal"})
	}
}

func (v *verdict) refuseBreaches(breaches ...breach) {
	for _, b := range breaches {
		rule := fmt.Sprint("rule ", b.rule)
		v.refusals = append(v.refusals, refusal{reason: reasonOfRule[b.rule], mentions: []string{rule + ":", b.source}, note: rule})
	}
}

func (v *verdict) refused() bool {
	return slices.ContainsFunc(v.refusals, func(r refusal) bool { return !r.optional })
}

// judge returns what a call's result has shown, or how it differs from the verdict.
func (v *verdict) judge(result error) (notes []string, err error) {
	if result == nil && !v.refused() {
		return v.notes, nil
	}
	var wanted []string
	for _, r := range v.refusals {
		unmentioned := func(text string) bool { return !strings.Contains(result.Error(), text) }
		if message.ReasonOf(result) == r.reason && !slices.ContainsFunc(r.mentions, unmentioned) {
			return []string{r.note}, nil
		}
		wanted = append(wanted, fmt.Sprintf("%d%q", r.reason, r.mentions))
	}
	if !v.refused() {
		wanted = append(wanted, "success")
	}
	return nil, fmt.Errorf("the result is %q, want %s", fmt.Sprint(result), strings.Join(wanted, " or "))
}
