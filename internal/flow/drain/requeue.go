package drain

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

// maxLeft bounds what one Requeue passes over, as it remembers each such message.
const maxLeft = 100_000

// RequeueOptions choose dead letters, and say where they go.
type RequeueOptions struct {
	// To is the queue for all of them. If it is blank, each goes to where it was bound.
	To string
	// Count is the most to move, and MsgID selects, unless they are zero.
	Count int
	MsgID message.ID
}

// Requeued says what Requeue did.
type Requeued struct {
	// Moved counts messages by destination.
	Moved map[string]int
	// Left counts the messages that stay because they could not be moved, by cause.
	Left map[string]int
	// More is set if a limit was reached before the end of the queue.
	More bool
}

// Requeue moves a queue's dead letters, without their MQDLH or a sink's
// properties, in one unit of work. After an error none has moved, unless its
// reason is CallInterrupted. It is privileged: the caller decides who may ask.
func Requeue(ctx context.Context, m *mqcore.Manager, queue string, o RequeueOptions) (Requeued, error) {
	conn, err := connect(m)
	if err != nil {
		return Requeued{}, err
	}
	defer func() { _ = conn.Close() }() // This backs out after an error.
	if err := checkLocal(conn, queue); err != nil {
		return Requeued{}, err
	}
	limit, err := requeueLimit(conn, o.Count)
	if err != nil {
		return Requeued{}, err
	}
	q, err := conn.Open(queue, mqcore.OpenOptions{Input: true, Shared: true, Browse: true})
	if err != nil {
		return Requeued{}, err
	}
	r := requeuer{manager: m, conn: conn, to: o.To, staying: map[[2]message.ID]bool{}}
	done := Requeued{Moved: map[string]int{}, Left: map[string]int{}}
	for moved, left := 0, 0; ctx.Err() == nil; {
		letter, err := q.Browse(ctx, mqcore.GetOptions{MsgID: o.MsgID})
		if err != nil && !errors.Is(err, message.ReasonNoMsgAvailable) {
			return Requeued{}, err
		}
		if err != nil || moved == limit || left == maxLeft {
			done.More = err == nil
			return done, conn.Commit()
		}
		// The put comes first since, unlike a get, one that fails leaves the unit intact.
		to, err := r.put(letter)
		if err != nil {
			r.staying[idsOf(letter)] = true
			done.Left[err.Error()]++
			left++
			continue
		}
		if err := remove(ctx, q, letter); err != nil {
			return Requeued{}, err
		}
		done.Moved[to]++
		moved++
	}
	return Requeued{}, ctx.Err()
}

// requeueLimit is how many moves fit in a unit of work. Each is a put and a get.
func requeueLimit(conn *mqcore.Conn, count int) (int, error) {
	qmgr, err := conn.Object(mqcore.QMgr, "")
	if err != nil {
		return 0, err
	}
	room, err := strconv.Atoi(qmgr.Attributes["MAXUMSGS"])
	if limit := max(room/2, 1); count == 0 || count > limit {
		return limit, err
	}
	return count, err
}

type requeuer struct {
	manager *mqcore.Manager
	conn    *mqcore.Conn
	to      string
	// staying has the ids of the messages passed over. A get by those would take the wrong one.
	staying map[[2]message.ID]bool
}

func idsOf(r *message.Record) [2]message.ID { return [2]message.ID{r.MsgID, r.CorrelID} }

// put sends a letter on as it was before it was dead-lettered, and names where to.
func (r *requeuer) put(letter *message.Record) (string, error) {
	m, to := letter.Message, r.to
	o := mqcore.PutOptions{
		Syncpoint: true, KeepContext: true, Masked: letter.Masked, Original: letter.Original, ReplayOf: letter.ReplayOf, Moves: letter.Moves,
	}
	if sink, _, rejected := Rejection(&m); rejected {
		m.Properties, o.SourceQueue = withoutRejection(m.Properties), letter.SourceQueue
		home, others := r.queueOf(sink)
		switch {
		case to != "":
		case home == "" && r.drainsRemote(sink):
			return "", fmt.Errorf("sink %s, which rejected it, drains another queue manager; name a queue to move it to", sink)
		case home == "":
			return "", fmt.Errorf("sink %.48q, which rejected it, is gone; name a queue to move it to", sink)
		case len(others) > 0:
			return "", fmt.Errorf("sink %s shares %s with %s, which would get it a second time; name that queue to accept this",
				sink, home, strings.Join(others, ", "))
		default:
			to = home
		}
		o.NoStream = to == home // It was copied when it first arrived there.
	} else {
		header, err := m.RemoveDeadLetterHeader()
		if err != nil {
			return "", fmt.Errorf("it is not a dead letter: %w", err)
		}
		if to == "" {
			to, o.QMgr = header.DestQ, header.DestQMgr
		}
		// What a queue manager dead-letters never arrived. An application got its message from a queue.
		if header.PutApplType != message.ApplTypeQMgr {
			o.Moves = letter.NextMoves()
		}
	}
	if r.staying[idsOf(letter)] {
		return "", errors.New("an earlier message that stays has the same MsgId and CorrelId; deal with that one first")
	}
	if err := r.conn.Put(to, &m, o); err != nil {
		return "", err
	}
	if o.QMgr != "" && o.QMgr != r.manager.Name() {
		to += "@" + o.QMgr
	}
	return to, nil
}

func (r *requeuer) drainsRemote(sink string) bool {
	_, found := r.manager.Key(accountKeySpace, sink)
	return found
}

// queueOf returns the queue that a sink drains, and the other sinks that drain it.
func (r *requeuer) queueOf(sink string) (queue string, others []string) {
	claims := r.manager.Claims()
	i := slices.IndexFunc(claims, func(c *mqcore.Claim) bool { return c.Name() == sink })
	if i < 0 {
		return "", nil
	}
	for _, claim := range claims {
		if claim.Queue() == claims[i].Queue() && claim.Name() != sink {
			others = append(others, claim.Name())
		}
	}
	return claims[i].Queue(), others
}

// remove gets the very message that was browsed, or fails.
func remove(ctx context.Context, q *mqcore.Queue, letter *message.Record) error {
	got, err := q.Get(ctx, mqcore.GetOptions{Syncpoint: true, Batch: true, MsgID: letter.MsgID, CorrelID: letter.CorrelID})
	if errors.Is(err, message.ReasonNoMsgAvailable) || err == nil && got.ID != letter.ID {
		return message.Errorf(message.ReasonBackedOut,
			"%s expired, or its queue changed, while it was being moved, so none was; try again", describe(letter))
	}
	return err
}
