package redact

import (
	"reflect"

	"lull/recording"
)

// everyName replaces each recording.Name that a value leads to.
func (s *scrubber) everyName(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		if value.Type() == reflect.TypeFor[recording.Name]() {
			value.SetString(s.alias("name", value.String()))
		}
	case reflect.Pointer:
		s.everyName(value.Elem())
	case reflect.Slice, reflect.Array:
		// Slices hold only numbers, as a test proves, and there are many.
		if value.Type().Elem() == reflect.TypeFor[recording.Slice]() {
			return
		}
		for i := range value.Len() {
			s.everyName(value.Index(i))
		}
	case reflect.Struct:
		for i := range value.NumField() {
			if field := value.Type().Field(i); field.Name == "Host" && field.Type == reflect.TypeFor[recording.Name]() {
				value.Field(i).SetString(s.alias("host", value.Field(i).String()))
			} else if field.IsExported() {
				s.everyName(value.Field(i))
			}
		}
	}
}
