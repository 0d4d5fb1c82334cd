package findings

import (
	"cmp"
	"math"
	"slices"

	"lull/analyze/cause"
	"lull/analyze/internal/measure"
	"lull/analyze/internal/objects"
	"lull/analyze/internal/roots"
	"lull/analyze/internal/threshold"
	"lull/recording"
)

// smallPipes finds stages that take turns. Where one stage is simply the slower, its pipe is either full or empty, and never much of both.
func smallPipes(s *measure.Side) (all []Finding) {
	for _, pipe := range s.Objects.All {
		full, empty := pipe.Waits[recording.ConditionFull], pipe.Waits[recording.ConditionEmpty]
		size, least := pipe.Last[recording.PropertyBuffer], min(full.Seconds, empty.Seconds)
		least -= s.GroupShare(cause.GroupReady) * s.Wall / 2 // each end also waits while the other lacks a CPU
		// One long wait of each kind is two phases of a run, which no buffer would overlap.
		if pipe.Class() != objects.ClassPipe || size == 0 || least < leastTurn*s.Wall || min(full.Count, empty.Count) < threshold.FewSamples {
			continue
		}
		writer, reader := objects.Commonest(pipe.Writers), objects.Commonest(pipe.Readers)
		atAnEnd := func(r *roots.Root) bool {
			return r.Cause.Group() != cause.GroupReady && r.Program() != nil && slices.Contains([]string{writer, reader}, r.Program().Name)
		}
		all = append(all, Finding{
			ID: "small-pipe", Subject: pipe.Title(), Causes: []cause.Cause{cause.Pipe},
			Figures: []Figure{{"buffer", size, inBytes}, {"full", full.Seconds / s.Wall, inRatio}, {"empty", empty.Seconds / s.Wall, inRatio}},
			Actions: savingAtMost(least/s.Wall, inProgram("larger-pipe")),
			About:   &About{Object: pipe.Title(), Reason: say("small-pipe.reason"), Explains: atAnEnd},
		})
	}
	return all
}

// delayedAck is the number of bits in the nanoseconds of the shortest delay of an acknowledgement on Linux, 40 ms.
const delayedAck = 26

// heldByNagle returns the socket whose held data was waited out longest, whose it is, and the waits. It may be another program's.
func heldByNagle(s *measure.Side) (socket recording.Object, process string, waits objects.Waits) {
	type holder struct {
		socket  recording.Object
		process string
	}
	all, most := map[holder]objects.Waits{}, holder{}
	for _, r := range s.Repeats {
		for i := r.First; i < r.Last; i++ {
			slice := &r.Run.Slices[i]
			for _, span := range slice.Spans {
				if object := r.Run.Object(span.Object); object.Condition == recording.ConditionNagle && span.Length >= delayedAck {
					from, to := slice.Bounds(&span)
					thread := &r.Run.Threads[span.Thread]
					h, weight := holder{object, cmp.Or(r.Run.Threads[thread.Leader].Process, thread.Process, thread.Name)}, 1/float64(len(s.Repeats))
					// A wait that a window saw is stretched over its gap, and then stands for several of about its own length.
					count, longest := 1.0, math.Ldexp(1e-9, int(span.Length))
					if seconds := (to - from).Seconds(); seconds > 2*longest {
						count = seconds / (longest / math.Sqrt2)
					}
					all[h] = objects.Waits{Count: all[h].Count + weight*count, Seconds: all[h].Seconds + weight*(to-from).Seconds()}
					if all[h].Seconds > all[most].Seconds {
						most = h
					}
				}
			}
		}
	}
	return most.socket, most.process, all[most]
}

// nagle finds a sender that holds a small segment back until it is acknowledged, and a receiver that delays that until it can answer.
func nagle(s *measure.Side) []Finding {
	socket, process, waits := heldByNagle(s)
	if waits.Count < threshold.FewSamples || waits.Seconds < s.Seconds(cause.Network)/2 && waits.Seconds < s.Wall/2 {
		return nil
	}
	name := objects.Label(socket)
	return []Finding{{
		ID: "nagle", Subject: name, Causes: []cause.Cause{cause.Network},
		Figures: []Figure{{"waits", waits.Count, inCount}, {"mean_wait", waits.Seconds / waits.Count, inSeconds}},
		Says:    say("nagle", "process", process),
		Actions: inProgram("no-delay"),
		About: &About{
			Object: name, Reason: say("nagle.reason"), Overrules: []string{"bottleneck"},
			Explains: func(r *roots.Root) bool { return r.Cause == cause.Network && r.Seconds <= 2*waits.Seconds },
		},
	}}
}
