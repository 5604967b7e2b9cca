package main

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// A sample is what one run measured, by the name of each measure.
type sample map[string]float64

// A contender is one side of a comparison.
type contender struct {
	name string
	// start, if set, runs once before the rounds. What it starts lasts until they
	// are over. The processes that it returns are frozen except during this
	// contender's own runs, so that they take no CPU from the others.
	start func(t *scope) (pids []int)
	// run measures once, and checks the outcome. What it starts ends with it.
	run func(t *scope) sample
}

// A result is all the samples of a contender, or why it has none.
type result struct {
	name    string
	samples []sample
	problem string
}

// alternate runs the contenders in turn, round after round, and returns their
// results in the same order. One that fails or is not installed drops out.
func alternate(t *scope, contenders ...contender) []result {
	results := make([]result, len(contenders))
	turns := make([]func(), len(contenders))
	for i, c := range contenders {
		var leave func()
		results[i].name = c.name
		turns[i], leave = enter(t, c, &results[i])
		defer leave()
	}
	for range *rounds {
		for _, turn := range turns {
			turn()
		}
	}
	return results
}

// enter starts a contender in a scope that stays open until leave is called.
// Each call of turn runs it once.
func enter(t *scope, c contender, r *result) (turn, leave func()) {
	begin, idle := make(chan struct{}), make(chan struct{})
	var entered sync.WaitGroup
	entered.Go(func() {
		defer close(idle)
		problem := t.within(c.name, func(t *scope) {
			var pids []int
			if c.start != nil {
				pids = c.start(t)
			}
			for r.problem == "" {
				freeze(t, pids...)
				idle <- struct{}{}
				_, more := <-begin
				thaw(t, pids...)
				if !more {
					return
				}
				r.problem = t.within("", func(t *scope) {
					s := c.run(t)
					t.Log(s)
					r.samples = append(r.samples, s)
				})
			}
		})
		if problem != "" {
			r.problem = problem
		}
	})
	_, alive := <-idle
	turn = func() {
		if alive {
			begin <- struct{}{}
			_, alive = <-idle
		}
	}
	return turn, func() { close(begin); entered.Wait() }
}

// median returns the middle one of the rounds' values of a measure.
func (r result) median(measure, unit string) figure {
	f := figure{name: r.name, unit: unit, problem: r.problem}
	if f.problem != "" {
		return f
	}
	var values []float64
	for _, s := range r.samples {
		values = append(values, s[measure])
	}
	slices.Sort(values)
	f.value = (values[len(values)/2] + values[(len(values)-1)/2]) / 2
	return f
}

func (s sample) String() string {
	var parts []string
	for _, measure := range slices.Sorted(maps.Keys(s)) {
		parts = append(parts, measure+" "+rounded(s[measure]))
	}
	return strings.Join(parts, ", ")
}
