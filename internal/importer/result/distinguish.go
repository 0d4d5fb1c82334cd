package result

// Distinguish renames measurements that share a name but differ in a detail
// or a heading, which would otherwise count as repeats.
func Distinguish(measurements []*Measurement) []*Measurement {
	type key struct {
		name  string
		index int
	}
	first, differs := map[key]string{}, map[key]bool{}
	details := func(m *Measurement) []string { return append([]string{m.Heading}, m.Details...) }
	for _, m := range measurements {
		for i, detail := range details(m) {
			if other, seen := first[key{m.Name, i}]; !seen {
				first[key{m.Name, i}] = detail
			} else if other != detail {
				differs[key{m.Name, i}] = true
			}
		}
	}
	renamed := make([]*Measurement, len(measurements))
	for n, m := range measurements {
		named := *m
		for i, detail := range details(m) {
			if differs[key{m.Name, i}] && detail != "" {
				named.Name += " (" + detail + ")"
			}
		}
		renamed[n] = &named
	}
	return renamed
}
