package drain

import "testing"

type warningSink struct{ memory }

func (*warningSink) Warning() string { return "2 files are not yet uploaded" }

func TestASinksWarningShowsUnlessThereIsWorseTrouble(t *testing.T) {
	r := newRig(t)
	r.start(spec(&warningSink{}))
	status := r.await(Running, 0)
	r.equal([]string{status.Trouble, status.NextStep}, "2 files are not yet uploaded", stepWarning)
	r.do((*Set).Pause)
	r.mentions(r.status().Trouble, "paused")
}
