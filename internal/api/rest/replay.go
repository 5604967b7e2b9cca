package rest

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	"mqbridge/internal/api/apiclient"
	"mqbridge/internal/flow/replay"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
)

func (c *call) mayReplay() error {
	if !c.h.users.Administers(c.user) {
		return message.Errorf(message.ReasonNotAuthorized, "user %q may not replay messages; use an administrator's account", c.user)
	}
	return nil
}

func replayRecords(c *call) error {
	if err := c.mayReplay(); err != nil {
		return err
	}
	o, err := c.replayOptions()
	if err != nil {
		return err
	}
	body, err := c.readBody(apiclient.MaxRecordsBytes)
	if err != nil {
		return err
	}
	records, err := parseRecords(body)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(records, func(r *message.Record) bool { return r.ID == "" }); i >= 0 {
		return atRecord(i+1, badRequest("a record has no id, by which to replay it once; give it one, or put it"))
	}
	result, err := c.h.replays.Put(c.ctx(), records, o, func(conn *mqcore.Conn, queue string) (*mqcore.Queue, error) {
		return open(conn, queue, mqcore.OpenOptions{Output: true})
	})
	if err != nil {
		return err
	}
	if !o.DryRun {
		c.auditReplay(o, records[:result.Put+result.Skipped], result.ReplayCounts)
	}
	return c.sendJSON(http.StatusOK, result)
}

func (c *call) auditReplay(o apiclient.ReplayOptions, settled []*message.Record, counts apiclient.ReplayCounts) {
	var queues []string
	for _, r := range settled {
		queues = append(queues, cmp.Or(o.To, r.SourceQueue))
	}
	host, _, _ := net.SplitHostPort(c.r.RemoteAddr)
	who := replay.Requester{User: c.user, Address: host, Selection: fmt.Sprintf("%.1000s", o.Selection), Again: o.Repeat != ""}
	c.h.replayAudit.Note(who, queues, counts)
}

const maxRunIDBytes = 128

func checkRunID(id string) error {
	if len(id) > maxRunIDBytes {
		return badRequest("a run's id is limited to %d bytes", maxRunIDBytes)
	}
	return nil
}

func beginRun(c *call) error {
	id := c.r.PathValue("run")
	if err := cmp.Or(c.mayReplay(), checkRunID(id)); err != nil {
		return err
	}
	if err := c.h.replays.BeginRun(id); err != nil {
		return err
	}
	return c.sendNothing()
}

func endRun(c *call) error {
	if err := c.mayReplay(); err != nil {
		return err
	}
	c.h.replays.EndRun(c.r.PathValue("run"))
	return c.sendNothing()
}

func (c *call) replayOptions() (o apiclient.ReplayOptions, err error) {
	o.To, o.Repeat = c.query.Get("to"), c.query.Get("repeat")
	o.Run, o.Selection = c.query.Get("run"), c.query.Get("selection")
	if err := checkRunID(o.Run); err != nil {
		return o, err
	}
	for name, value := range map[string]*bool{"stream": &o.Stream, "dryRun": &o.DryRun} {
		if text := c.query.Get(name); text != "" {
			if *value, err = strconv.ParseBool(text); err != nil {
				return o, badRequest("%s is %.40q; use true or false", name, text)
			}
		}
	}
	o.Count, err = c.intParam("count", 0, 1, apiclient.MaxBatch)
	return o, err
}

func beginRepeat(c *call) error {
	const maxNames, maxNameBytes = 8, 128
	if err := c.mayReplay(); err != nil {
		return err
	}
	var r apiclient.RepeatRequest
	if err := c.readJSON(&r); err != nil {
		return err
	}
	if len(r.Names) == 0 || len(r.Names) > maxNames || slices.ContainsFunc(r.Names, func(name string) bool { return len(name) > maxNameBytes }) {
		return badRequest("give the repeat 1 to %d names, each of at most %d bytes", maxNames, maxNameBytes)
	}
	repeat, err := c.h.replays.BeginRepeat(r, time.Now())
	if err != nil {
		return err
	}
	return c.sendJSON(http.StatusOK, repeat)
}

func finishRepeat(c *call) error {
	if err := c.mayReplay(); err != nil {
		return err
	}
	if err := c.h.replays.FinishRepeat(c.r.PathValue("repeat")); err != nil {
		return err
	}
	return c.sendNothing()
}
