package drain

import (
	"context"
	"testing"
)

// skipNext skips as an operator does, who looks first.
func skipNext(queue string) command {
	return func(s *Set, ctx context.Context, name string) (string, error) {
		next, err := s.Next(ctx, name)
		if err != nil {
			return "", err
		}
		return s.Skip(ctx, name, next.Name, queue)
	}
}

func skipNamed(message string) command {
	return func(s *Set, ctx context.Context, name string) (string, error) { return s.Skip(ctx, name, message, "") }
}

func TestARepeatedSkipNeverTakesASecondMessage(t *testing.T) {
	r := newRig(t)
	r.put("bad", "bad", "a", "b")
	queued, sink := r.browse("COPY"), &memory{}
	r.start(spec(sink))
	r.mentions(r.await(Blocked, 4).NextStep, "bridge sink skip out --message "+queued[0].ID)
	r.refuses(skipNamed(""), "must name its message")
	r.do(skipNamed(queued[0].ID))
	r.await(Blocked, 3)
	r.refuses(skipNamed(queued[0].ID), "the next is "+queued[1].ID)

	r.do((*Set).Pause)
	r.do(skipNamed(queued[1].ID))
	r.restart(spec(sink))
	r.refuses(skipNamed(queued[1].ID), "the next is "+queued[2].ID)
	r.refuses(skipNamed(queued[3].ID), "not its next")
	r.do((*Set).Resume)
	r.drained()
	r.equal(sink.seen().bodies, "a", "b")
}

func TestARepeatedSkipNeverTakesASecondRemoteMessage(t *testing.T) {
	near, far, sink := newPair(t)
	near.start(far.spec(sink))
	near.do((*Set).Pause)
	far.send(0, "a", "b")
	next, err := near.set.Next(t.Context(), "out")
	near.must(err)
	near.do(skipNamed(next.Name))
	near.refuses(skipNamed(next.Name), "not its next")
	near.equal(far.left(near), "b")
}
