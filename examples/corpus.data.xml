<?xml version="1.0" encoding="UTF-8"?>
<corpus lang="en" source="example">
<text id="d000">
<sentence id="d000.s000">
<wf lemma="the" pos="DET">The</wf>
<instance id="d000.s000.t000" lemma="bank" pos="NOUN">bank</instance>
<instance id="d000.s000.t001" lemma="lend" pos="VERB">lent</instance>
<wf lemma="she" pos="PRON">her</wf>
<instance id="d000.s000.t002" lemma="money" pos="NOUN">money</instance>
<wf lemma="for" pos="ADP">for</wf>
<wf lemma="a" pos="DET">a</wf>
<instance id="d000.s000.t003" lemma="boat" pos="NOUN">boat</instance>
<wf lemma="." pos=".">.</wf>
</sentence>
<sentence id="d000.s001">
<wf lemma="she" pos="PRON">She</wf>
<instance id="d000.s001.t000" lemma="row" pos="VERB">rowed</instance>
<wf lemma="along" pos="ADP">along</wf>
<wf lemma="the" pos="DET">the</wf>
<instance id="d000.s001.t001" lemma="river" pos="NOUN">river</instance>
<instance id="d000.s001.t002" lemma="bank" pos="NOUN">bank</instance>
<wf lemma="and" pos="CONJ">and</wf>
<instance id="d000.s001.t003" lemma="eat" pos="VERB">ate</instance>
<instance id="d000.s001.t004" lemma="ice_cream" pos="NOUN">ice cream</instance>
<wf lemma="." pos=".">.</wf>
</sentence>
</text>
</corpus>
