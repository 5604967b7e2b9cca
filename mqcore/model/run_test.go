package model

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	"mqbridge/internal/storage/vfs/simdisk"
	"mqbridge/mqcore"
	"mqbridge/mqcore/message"
	"mqbridge/testenv/logs"
)

// run is one seed's steps, on a new queue manager and a new model.
type run struct {
	*dice
	world   *world
	system  *system
	plant   plant
	history []string
	// shown counts what the model expected and the manager then did.
	shown map[string]int
}

// plant is a fault, put between the test and the manager. The zero value is none.
type plant struct {
	disk func(*simdisk.Disk)
	put  func(*message.Message, *mqcore.PutOptions)
	// after runs behind the model's back at the end of each step.
	after func(*system)
}

// play returns the first disagreement of a seed, after the steps that led to it.
func play(t *testing.T, site logs.Site, seed uint64, p plant, shown map[string]int) (err error) {
	site = logs.Outside(site)
	defer site.Close()
	r := &run{dice: &dice{Rand: rand.New(rand.NewPCG(seed, 0))}, system: &system{site: site}, plant: p, shown: shown}
	if synctest.Test(t, func(*testing.T) { err = r.play() }); err != nil {
		return fmt.Errorf("seed %d:\n%s\nseed %d, step %d: %w", seed, strings.Join(r.history, "\n"), seed, len(r.history), err)
	}
	return nil
}

func (r *run) play() error {
	if err := r.system.start(); err != nil {
		return err
	}
	defer func() { _ = r.system.manager.Close() }()
	err := r.system.admin.Alter(mqcore.QMgr, "", mqcore.Attributes{"MAXUMSGS": strconv.Itoa(maxUnit)}, mqcore.AlterOptions{})
	if err != nil {
		return err
	}
	initial, err := r.system.config()
	if err != nil {
		return err
	}
	r.world = newWorld(initial)
	for i := range stepsPerRun {
		next := r.nextStep()
		if i < stepsPerRun/10 {
			next = r.define(r.object()) // Little else can happen until there are objects.
		}
		if err := r.take(next); err != nil {
			return err
		}
	}
	return r.interrupt(pick(r.dice, r.put, r.put, r.commit, r.alter)())
}

func (r *run) record(text string, result error) {
	outcome := "ok"
	if result != nil {
		outcome = strconv.Itoa(int(message.ReasonOf(result)))
	}
	r.history = append(r.history, fmt.Sprintf("%4d %-4s %s", len(r.history)+1, outcome, text))
}

func (r *run) take(s step) error {
	next := r.world.clone()
	expected := s.expect(next)
	if expected.unpredictable {
		return nil
	}
	result := s.do(r.system)
	r.record(s.text, result)
	notes, err := expected.judge(result)
	if err != nil {
		return err
	}
	verb, _, _ := strings.Cut(s.text, " ")
	for _, note := range notes {
		if r.shown[note]++; strings.HasPrefix(note, "rule") {
			r.shown["a rule refuses "+verb]++
		}
	}
	if result == nil {
		r.world = next
		r.shown[verb]++
	}
	if r.plant.after != nil {
		r.plant.after(r.system)
	}
	if s.onlyMessages {
		return r.system.compareQueues(r.world)
	}
	return r.compare(r.world)
}

func (r *run) compare(w *world) error {
	return cmp.Or(r.system.compareObjects(w), r.system.compareQueues(w))
}

// interrupt cuts the power inside a step, which must then have happened wholly or
// not at all. It ends the run, so that the steps follow from the seed alone.
func (r *run) interrupt(s step) error {
	before, after := r.world, r.world.clone()
	expected := s.expect(after)
	if expected.unpredictable {
		return nil
	}
	r.system.site.HaltAt(1 + r.IntN(2))
	result := s.do(r.system)
	r.record("with the power failing, "+s.text, result)
	var allowed []*world
	if result != nil {
		allowed = append(allowed, before)
	}
	if !expected.refused() {
		allowed = append(allowed, after)
	}
	if !r.system.site.Halted() {
		if _, err := expected.judge(result); err != nil {
			return err
		}
	} else if len(allowed) == 2 {
		r.shown["a call in doubt"]++
	}
	if err := r.system.cutPower(r.Uint64()); err != nil {
		return err
	}
	differences := errors.New("recovery gave neither the state before the call nor the one after")
	for _, w := range allowed {
		w.restart(true)
		err := r.compare(w)
		if err == nil {
			return nil
		}
		differences = errors.Join(differences, err)
	}
	return differences
}
