package svrconn

import (
	"testing"
	"testing/synctest"
	"time"

	"mqbridge/internal/mq/mqwire"
	"mqbridge/mqcore/message"
)

// receiver is a JMS consumer that calls receiveBody, and interrupts itself as another thread would.
type receiver struct {
	*client
	handle, seen int32
	id           [24]byte
}

func newReceiver(w *world) *receiver {
	r := &receiver{client: w.pipe().login()}
	options := r.structure("SPOO", 1, 32)
	options.SetInt(8, openForAll)
	options.SetInt(12, jmsConsumerFlags)
	r.handle = r.call(mqwire.TypeSPI, 0, r.spiArguments(verbOpen, options.Data, r.queueDescriptor())).want(message.ReasonNone).handle
	w.byID.Range(func(id, _ any) bool {
		r.id = id.([24]byte)
		return false
	})
	return r
}

func (r *receiver) interrupt() {
	r.t.Helper()
	arguments := r.spiArguments(verbNotify, r.Append(nil, 1, int32(message.ReasonXwaitCanceled)), r.id[:])
	r.call(mqwire.TypeSPI, 0, arguments).want(message.ReasonNone)
	synctest.Wait()
}

func (r *receiver) ask() {
	const options = mqwire.GetWait | mqwire.GetBrowseFirst | mqwire.GetLock
	r.send(mqwire.TypeRequest, mqwire.FlagsWhole, r.request(r.handle, options, mqwire.RequestOfGet, r.seen))
	synctest.Wait()
}

func (r *receiver) wantAnswer(want message.Reason) {
	r.t.Helper()
	const reasonOffset = 24
	_, fields := r.expect(mqwire.TypeAsyncMessage)
	r.seen++
	if got := message.Reason(fields.Int(reasonOffset)); got != want {
		r.t.Fatalf("the request ended with reason %d, want %d", got, want)
	}
}

func TestAnInterruptEndsTheReceiveBodyThatItOvertook(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newReceiver(newUnreachableWorld(t, Options{}, ""))
		r.interrupt()
		r.ask()
		r.wantAnswer(message.ReasonNoMsgAvailable)
	})
}

func TestAnInterruptThatIsRepeatedOrOldLeavesTheNextReceiveBodyWaiting(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newUnreachableWorld(t, Options{}, "")
		r := newReceiver(w)
		r.ask()
		r.interrupt()
		r.wantAnswer(message.ReasonNoMsgAvailable)
		r.interrupt()
		r.ask()
		w.put("later")
		r.wantAnswer(message.ReasonNone)

		r.call(mqwire.TypeGet, r.handle, r.getArguments(0, 100)).want(message.ReasonNone)
		r.interrupt()
		time.Sleep(longestOvertaking)
		r.ask()
		w.put("later still")
		r.wantAnswer(message.ReasonNone)
	})
}
