package recording

import "time"

func (e *encoder) object(object Object) {
	e.cost += costOf[Object](1)
	e.numbers(uint64(object.Kind))
	e.text(string(object.Name))
	e.text(string(object.Folder))
	e.text(string(object.Mount))
	e.numbers(bit(object.Accepted, 1), uint64(object.Condition))
	if object.Host != "" {
		e.text(string(object.Host))
	}
}

func (d *decoder) object() Object {
	d.spend(costOf[Object](1))
	object := Object{Kind: narrow[ObjectKind](d, d.number()), Name: Name(d.text())}
	if d.more() {
		object.Folder, object.Mount = Name(d.text()), Name(d.text())
		object.Accepted, object.Condition = d.number()&1 != 0, narrow[Condition](d, d.number())
	}
	if d.format > 2 && d.more() {
		object.Host = Name(d.text())
	}
	return object
}

func (e *encoder) objectUse(use *ObjectUse) {
	type n = uint64
	e.durations(use.Traced)
	encodeRows(e, use.Calls, 10, func(_ *ThreadID, c *Calls) row {
		return row{n(c.Object), n(c.Process), n(c.Call), c.Count, c.Bytes, n(c.Time), n(c.Longest), c.Missed, c.Fetched, c.Sequential}
	})
	var object, bucket ObjectID
	encodeRows(e, use.Latencies, 4, func(_ *ThreadID, l *CallLatencies) row {
		return row{step(&object, l.Object), n(l.Call), step(&bucket, ObjectID(l.Bucket)), n(l.Count)}
	})
	encodeRows(e, use.Readings, 3, func(_ *ThreadID, r *Reading) row { return row{n(r.Object), n(r.Property), r.Value} })
}

func (d *decoder) objectUse() (use ObjectUse) {
	use.Traced = d.duration()
	use.Calls = decodeRows(d, 0, func(_ *ThreadID, r *row) Calls {
		return Calls{
			Object: narrow[ObjectID](d, r[0]), Process: narrow[ThreadID](d, r[1]), Call: narrow[Call](d, r[2]), Count: r[3], Bytes: r[4],
			Time: time.Duration(r[5]), Longest: time.Duration(r[6]), Missed: r[7], Fetched: r[8], Sequential: r[9],
		}
	})
	var object, bucket ObjectID
	use.Latencies = decodeRows(d, 0, func(_ *ThreadID, r *row) CallLatencies {
		return CallLatencies{stepped(d, &object, r[0]), narrow[Call](d, r[1]), narrow[Bucket](d, uint64(stepped(d, &bucket, r[2]))), narrow[uint32](d, r[3])}
	})
	use.Readings = decodeRows(d, 0, func(_ *ThreadID, r *row) Reading {
		return Reading{narrow[ObjectID](d, r[0]), narrow[Property](d, r[1]), r[2]}
	})
	return use
}
