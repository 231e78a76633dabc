----------------------------- MODULE Refinement -----------------------------
(***************************************************************************)
(* Pool refines Ctl. Only TLC can read this module; under tla-checker the  *)
(* runner shows the same by comparing the two state graphs.                *)
(***************************************************************************)
EXTENDS Pool

Machine == INSTANCE Ctl WITH state <- ctl.state, count <- ctl.count

RefinesCtl == Machine!Spec
=============================================================================
