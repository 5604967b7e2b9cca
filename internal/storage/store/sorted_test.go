package store

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortedAgreesWithASlice(t *testing.T) {
	for seed := range uint64(8) {
		random := rand.New(rand.NewPCG(seed, 0))
		var set sorted[sortKey]
		var model []Place
		for step := range 20_000 {
			place := Place(random.IntN(3000))
			if seed%2 == 0 {
				place = NewPlace(random.Int32N(3), uint64(step/4+random.IntN(4)))
			}
			growing := step%10_000 < 6000
			if !growing && len(model) > 0 {
				place = model[random.IntN(len(model))]
			}
			at, present := slices.BinarySearch(model, place)
			if present {
				if _, removed := set.remove(sortKey{place: place}); !removed {
					t.Fatalf("seed %d: %d was not found", seed, place)
				}
				model = slices.Delete(model, at, at+1)
			} else {
				set.insert(sortKey{place: place})
				model = slices.Insert(model, at, place)
			}
			if step%100 != 0 {
				continue
			}
			var got []Place
			for item := range set.from(sortKey{place: place}) {
				got = append(got, item.place)
			}
			if !slices.Equal(got, model[at:]) || set.len != len(model) {
				t.Fatalf("seed %d, step %d: the set and the slice differ", seed, step)
			}
		}
	}
}

func TestScatteredSurvivorsShareTheirPages(t *testing.T) {
	var set sorted[sortKey]
	const items, oneIn = 100_000, 200
	for i := range Place(items) {
		set.insert(sortKey{place: i})
	}
	for i := range Place(items) {
		if i%oneIn != 0 {
			set.remove(sortKey{place: i})
		}
	}
	if most := items / oneIn / (pageSize / 4); len(set.pages) > most {
		t.Errorf("%d items take %d pages, want at most %d", set.len, len(set.pages), most)
	}
}
