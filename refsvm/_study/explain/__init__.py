"""What `refsvm explain` needs: the list of pages, and how a terminal shows one."""
