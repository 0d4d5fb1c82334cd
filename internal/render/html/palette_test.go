package html

import (
	"fmt"
	"math"
	"testing"

	"lull/analyze/cause"
)

type matrix [3][3]float64

func (m matrix) times(v [3]float64) (product [3]float64) {
	for i, row := range m {
		product[i] = row[0]*v[0] + row[1]*v[1] + row[2]*v[2]
	}
	return product
}

// These act on linear RGB (Machado, Oliveira and Fernandes, 2009).
var visions = map[string]matrix{
	"full":         {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
	"protanopia":   {{0.152, 1.053, -0.205}, {0.115, 0.786, 0.099}, {-0.004, -0.048, 1.052}},
	"deuteranopia": {{0.367, 0.861, -0.228}, {0.280, 0.673, 0.047}, {-0.012, 0.043, 0.969}},
}

// seen returns a colour in Oklab, where a distance of 0.02 is just noticeable.
func seen(t *testing.T, color string, vision matrix) [3]float64 {
	var rgb [3]int
	if _, err := fmt.Sscanf(color, "#%02x%02x%02x", &rgb[0], &rgb[1], &rgb[2]); err != nil {
		t.Fatalf("%q: %v", color, err)
	}
	var linear [3]float64
	for i, channel := range rgb {
		linear[i] = math.Pow(float64(channel)/255, 2.2)
	}
	cones := matrix{{0.4122, 0.5363, 0.0514}, {0.2119, 0.6807, 0.1074}, {0.0883, 0.2817, 0.6300}}.times(vision.times(linear))
	for i := range cones {
		cones[i] = math.Cbrt(cones[i])
	}
	return matrix{{0.2105, 0.7936, -0.0041}, {1.9780, -2.4286, 0.4506}, {0.0259, 0.7828, -0.8087}}.times(cones)
}

func TestFamiliesStayApartWithoutRedOrGreen(t *testing.T) {
	for _, a := range cause.All() {
		for _, b := range cause.All() {
			if a >= b || a == cause.Unlisted || a == cause.Unsplit || b == cause.Unlisted || b == cause.Unsplit {
				continue
			}
			if colors[a] == colors[b] {
				t.Errorf("%s and %s share a colour", a, b)
			}
			for name, vision := range visions {
				x, y := seen(t, colors[a], vision), seen(t, colors[b], vision)
				if distance := math.Hypot(x[0]-y[0], math.Hypot(x[1]-y[1], x[2]-y[2])); a.Group() != b.Group() && distance < 0.07 {
					t.Errorf("with %s vision, %s and %s are %.3f apart", name, a, b, distance)
				}
			}
		}
	}
}
