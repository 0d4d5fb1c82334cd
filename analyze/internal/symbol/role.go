package symbol

import (
	"slices"
	"strings"
)

// successions lists, a line each, the plain names that kernels and architectures have given to one job.
const successions = `
rep_movs_alternative copy_user_enhanced_fast_string copy_user_generic_string copy_user_generic_unrolled copy_user_generic copy_user_short_string arch_copy_to_user arch_copy_from_user copy_to_user_ll copy_from_user_ll
rep_stos_alternative clear_user_erms clear_user_rep_good clear_user_original arch_clear_user clear_user
clear_page clear_page_erms clear_page_rep clear_page_orig clear_page_c clear_page_c_e clear_pages clear_pages_unrolled kernel_init_pages kernel_init_free_pages
copy_page copy_page_rep copy_page_regs copy_page_c
memcpy memcpy_erms memcpy_orig memmove memmove_erms bcopy
memset memset_erms memset_orig
queued_spin_lock_slowpath native_queued_spin_lock_slowpath pv_queued_spin_lock_slowpath
entry_SYSCALL_64 system_call
exc_page_fault do_page_fault
filemap_read generic_file_buffered_read do_generic_file_read
folio_wait_bit_common wait_on_page_bit_common wait_on_page_bit sleep_on_page sync_page
filemap_get_entry find_get_entry mapping_get_entry
filemap_get_folio pagecache_get_page
filemap_add_folio add_to_page_cache_lru add_to_page_cache_locked
filemap_remove_folio delete_from_page_cache
page_cache_ra_unbounded page_cache_readahead_unbounded do_page_cache_readahead
copy_folio_from_iter_atomic copy_page_from_iter_atomic iov_iter_copy_from_user_atomic
alloc_frozen_pages alloc_pages alloc_pages_nodemask
free_frozen_pages free_unref_page free_hot_cold_page
submit_bio_noacct generic_make_request
blk_mq_submit_bio blk_mq_make_request
handle_softirqs do_softirq softirqentry_text_start
futex_do_wait futex_wait_queue futex_wait_queue_me
anon_pipe_read pipe_read
anon_pipe_write pipe_write
sched_balance_newidle newidle_balance idle_balance
`

var roles = func() map[string]string {
	roles := map[string]string{}
	for line := range strings.Lines(successions) {
		names := strings.Fields(line)
		for _, name := range names {
			roles[name] = names[0]
		}
	}
	return roles
}()

// Role returns a key that a kernel function shares with those that do its job in other kernels.
func Role(function string) string {
	name := Plain(function)
	if role, listed := roles[name]; listed {
		return role
	}
	// The move to folios turned unlock_page into folio_unlock, and many more alike.
	words, paged := strings.Split(name, "_"), 0
	words = slices.DeleteFunc(words, func(word string) bool {
		if word == "page" || word == "folio" {
			paged++
		}
		return word == "page" || word == "folio" || word == "on"
	})
	if paged != 1 {
		return name
	}
	return "folio " + strings.Join(words, "_")
}
