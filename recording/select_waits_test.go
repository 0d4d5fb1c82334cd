package recording

import "testing"

func TestSelectKeepsTheUnendedWaitOfAServerThatItLeavesOut(t *testing.T) {
	b := NewBuilder(Info{Tier: TierEBPF})
	client, server := b.Thread(Thread{PID: 1, TID: 1, Name: "client"}), b.Thread(Thread{PID: 2, TID: 2, Name: "server"})
	const length = 100 * TickUnit
	b.Run.Slices = []Slice{
		{End: length, Ticks: Ticks{Step: 1}, Spans: []Span{{Thread: client, To: 10, State: Blocked, Wake: WakeTask, Peer: server}},
			Times: []Time{{Thread: server, State: Blocked, Flags: Open | Uninterruptible, Duration: length / 2}}},
		{Start: length, End: 2 * length, Ticks: Ticks{First: length, Step: 1}},
	}
	run := b.Run.Select(func(leader *Thread) bool { return leader.Name == "client" }, func(Series) bool { return true })
	last := &run.Slices[1]
	if len(last.Spans) != 1 || run.Threads[last.Spans[0].Thread].Name != "server" || last.Spans[0].Flags != Open|Uninterruptible {
		t.Fatalf("the last slice has %+v", last.Spans)
	}
	if from, to := last.Bounds(&last.Spans[0]); from != length/2 || to != 2*length {
		t.Errorf("the wait goes from %v to %v", from, to)
	}
}
