<?xml version="1.0" encoding="UTF-8"?>
<corpus lang="en">
<text id="d000">
<sentence id="d000.s000">
<wf lemma="the" pos="DET">The</wf>
<instance id="d000.s000.t001" lemma="river" pos="NOUN" start="4" end="9" sense="river%1:17:00::" confidence="1.000">river</instance>
<instance id="d000.s000.t002" lemma="bank" pos="NOUN" start="10" end="14" sense="bank%1:17:01::" confidence="0.968">bank</instance>
<wf lemma="." pos="PUNCT">.</wf>
</sentence>
<sentence id="d000.s001">
<wf lemma="we" pos="PRON">We</wf>
<instance id="d000.s001.t001" lemma="eat" pos="VERB" start="19" end="22" sense="eat%2:34:00::" confidence="0.838">ate</instance>
<instance id="d000.s001.t002" lemma="ice_cream" pos="NOUN" start="23" end="32" sense="ice_cream%1:13:00::" confidence="1.000">ice cream</instance>
<wf lemma="." pos="PUNCT">.</wf>
</sentence>
</text>
</corpus>
