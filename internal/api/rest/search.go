package rest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/archive"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

const (
	maxSearches = 2
	searchTime  = 10 * time.Second
	maxMatches  = 100
	// matchBodyBytes bounds each body, and searchBytes the matches with their properties.
	matchBodyBytes = 16 << 10
	searchBytes    = 8 << 20
	// maxGaps bounds the reasons given for one search, besides that for which it stopped.
	maxGaps = 20
)

var errEnoughMatches = errors.New("there are more matches than one answer holds")

// search is one request's look through the queues and the archives.
type search struct {
	*call
	id                  message.ID
	byMsgID, byCorrelID bool
	window              archive.Selection

	result      apiclient.SearchResult
	bytes, gaps int
	// at is where the search has come to, in words.
	at string
}

func searchByID(c *call) error {
	s, err := c.newSearch()
	if err != nil {
		return err
	}
	if err := s.run(); err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, s.result)
}

func (c *call) newSearch() (s *search, err error) {
	given := slices.DeleteFunc([]string{"msgId", "correlId", "id"}, func(name string) bool { return !c.query.Has(name) })
	if len(given) != 1 {
		return nil, badRequest("give one of msgId, correlId and id, which finds either")
	}
	s = &search{
		call: c, byMsgID: given[0] != "correlId", byCorrelID: given[0] != "msgId",
		result: apiclient.SearchResult{Matches: []apiclient.Match{}, Incomplete: []string{}},
	}
	if s.id, err = message.ParseID(strings.TrimSpace(c.query.Get(given[0]))); err != nil {
		return nil, badRequest("%s: %w", given[0], err)
	}
	if s.id.IsZero() {
		return nil, badRequest("%s is all zeros, which means no id; give that of a message", given[0])
	}
	if s.window.Since, err = c.timeParam("since"); err != nil {
		return nil, err
	}
	if s.window.Until, err = c.timeParam("until"); err != nil {
		return nil, err
	}
	if w := s.window; !w.Until.IsZero() && !w.Since.Before(w.Until) {
		return nil, badRequest("nothing can be %s; since must be the earlier time", w.Window())
	}
	return s, nil
}

func (c *call) timeParam(name string) (time.Time, error) {
	if !c.query.Has(name) {
		return time.Time{}, nil
	}
	t, err := archive.ParseTime(c.query.Get(name), time.Now())
	if err != nil {
		return t, badRequest("%s: %w", name, err)
	}
	return t, nil
}

func (s *search) run() error {
	if !s.h.searches.TryAcquire(1) {
		return refuse(http.StatusTooManyRequests, "%d searches are running; try again in a few seconds", maxSearches)
	}
	defer s.h.searches.Release(1)
	ctx, cancel := context.WithTimeout(s.ctx(), s.h.searchTime)
	defer cancel()

	// Queues go first, so that a message which is archived meanwhile is seen in one or both.
	err := s.queues(ctx)
	if !s.h.users.Administers(s.user) {
		s.gap("only the queues that user %q may browse were searched, and no archive; an administrator can search everything", s.user)
	} else if err == nil {
		err = s.archives(ctx)
	}
	if s.gaps > maxGaps {
		s.result.Incomplete = append(s.result.Incomplete, fmt.Sprintf("there are %d more reasons like these", s.gaps-maxGaps))
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("its %v were up", s.h.searchTime)
	} else if !errors.Is(err, errEnoughMatches) {
		return err
	}
	s.result.Incomplete = append(s.result.Incomplete,
		fmt.Sprintf("the search stopped at %s, as %v; narrow it with since and until", s.at, err))
	return nil
}

// gap notes something that was not searched.
func (s *search) gap(format string, args ...any) {
	if s.gaps++; s.gaps <= maxGaps {
		s.result.Incomplete = append(s.result.Incomplete, fmt.Sprintf(format, args...))
	}
}

// stops tells an error that ends the search from one that spoils a queue or a file.
func stops(ctx context.Context, err error) bool {
	return err != nil && (errors.Is(err, errEnoughMatches) || errors.Is(err, ctx.Err()))
}

func (s *search) queues(ctx context.Context) error {
	// The caller's own listing would leave out a queue that it may browse and not display.
	lister, err := s.h.manager.Connect(mqcore.Identity{Privileged: true, Application: application})
	if err != nil {
		return err
	}
	defer lister.Close()
	queues, err := lister.QueueStatuses()
	if err != nil {
		return err
	}
	for _, q := range queues {
		if q.Depth+q.Uncommitted == 0 || !s.h.users.Allows(s.user, mqcore.AccessBrowse, mqcore.LocalQueue, q.Name) {
			continue
		}
		s.at = "queue " + q.Name
		switch err := s.browse(ctx, q.Name); {
		case stops(ctx, err):
			return err
		case err != nil:
			s.gap("%s was not searched: %v", s.at, err)
		case q.Uncommitted > 0:
			s.gap("%s has uncommitted messages, which cannot be seen; search again once they are committed or backed out", s.at)
		}
	}
	return nil
}

func (s *search) browse(ctx context.Context, name string) error {
	q, err := open(s.conn, name, mqcore.OpenOptions{Browse: true})
	if err != nil {
		return err
	}
	defer q.Close()
	var passes []mqcore.GetOptions
	if s.byMsgID {
		passes = append(passes, mqcore.GetOptions{MsgID: s.id})
	}
	if s.byCorrelID {
		passes = append(passes, mqcore.GetOptions{CorrelID: s.id})
	}
	for pass, o := range passes {
		for q.Rewind(); ; {
			if err := ctx.Err(); err != nil {
				return err
			}
			r, err := q.Browse(ctx, o)
			if noMessage(err) {
				break
			}
			if seen := err == nil && pass > 0 && r.MsgID == s.id; err == nil && !seen {
				err = s.offer(apiclient.Match{Queue: name, Record: r})
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// offer adds a match if its record is one that was asked for.
func (s *search) offer(m apiclient.Match) error {
	r := m.Record
	if hasID := s.byMsgID && r.MsgID == s.id || s.byCorrelID && r.CorrelID == s.id; !hasID || !s.window.Matches(r) {
		return nil
	}
	if len(s.result.Matches) == maxMatches || s.bytes >= searchBytes {
		return errEnoughMatches
	}
	m.BodyBytes = len(r.Body)
	if m.Truncated = len(r.Body) > matchBodyBytes; m.Truncated {
		// Text that was cut within a character would be shown in base64.
		end := matchBodyBytes
		for end > matchBodyBytes-utf8.UTFMax && !utf8.RuneStart(r.Body[end]) {
			end--
		}
		r.Body = bytes.Clone(r.Body[:end])
	}
	s.result.Matches, s.bytes = append(s.result.Matches, m), s.bytes+r.Length()
	return nil
}
