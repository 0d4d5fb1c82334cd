package analyze

func (s *side) findings() []Finding       { return []Finding{} }
func (s *side) checks() []Check           { return []Check{} }
func (c *comparison) findings() []Finding { return []Finding{} }
func (c *comparison) checks() []Check     { return []Check{} }
func (c *comparison) changes() []Change   { return []Change{} }
