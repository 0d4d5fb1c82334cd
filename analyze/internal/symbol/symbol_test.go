package symbol

import "testing"

func TestPlainName(t *testing.T) {
	for function, want := range map[string]string{
		"finish_task_switch.isra.0":          "finish_task_switch",
		"do_poll.constprop.0.cold":           "do_poll",
		"rmqueue.llvm.1234567":               "rmqueue",
		"show_state.part.3+0x1f/0x80":        "show_state",
		"lookup.42":                          "lookup",
		"__alloc_pages_noprof":               "alloc_pages",
		"__pfx___schedule":                   "schedule",
		"__pi_memcpy":                        "memcpy",
		"__x64_sys_read":                     "sys_read",
		"__arm64_sys_read":                   "sys_read",
		"__do_sys_read":                      "sys_read",
		"ksys_read":                          "sys_read",
		".vfs_read":                          "vfs_read",
		"vfs_read_[k]":                       "vfs_read",
		"kernel`copyout+0x4":                 "copyout",
		"idle.Wait":                          "idle.Wait",
		"github.com/example/pkg.(*T).Method": "github.com/example/pkg.(*T).Method",
		"":                                   "",
	} {
		if got := Plain(function); got != want {
			t.Errorf("Plain(%q) = %q, want %q", function, got, want)
		}
	}
}

func TestRoles(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"copy_user_enhanced_fast_string", "rep_movs_alternative"}: true,
		{"__arch_copy_to_user", "rep_movs_alternative"}:            true,
		{"mark_page_accessed", "folio_mark_accessed"}:              true,
		{"wait_on_page_writeback", "folio_wait_writeback"}:         true,
		{"__x64_sys_read", "__arm64_sys_read"}:                     true,
		{"lock_page", "folio_unlock"}:                              false,
		{"clear_page_erms", "rep_movs_alternative"}:                false,
		{"unlock_page", "unlock"}:                                  false,
	} {
		if got := Role(pair[0]) == Role(pair[1]); got != same {
			t.Errorf("%s have one role: %v, want %v", pair, got, same)
		}
	}
}
